// Whatever takes a path, a passphrase or a share, and `panic`, can be asked only on the owner's own machine.
import * as z from "zod";
import { operation } from "./operation.js";

export const doctor = operation({
  name: "doctor",
  summary: "Check keys, files, integrity, backups and anchors, and say what to mend",
  roles: [],
  effect: "read",
  input: z.strictObject({}),
  run: (memory) => memory.keys.doctor(),
});

export const keyStatus = operation({
  name: "key_status",
  summary: "Show the keyring's protection, its shares, backups and rotations, and lost records",
  roles: ["auditor"],
  effect: "read",
  input: z.strictObject({}),
  async run(memory) {
    // An auditor is not told where the keyring lies. `doctor` tells the owner.
    const { keyring: _, ...status } = await memory.keys.status();
    return status;
  },
});
