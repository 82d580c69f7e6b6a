import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export default function setup() {
  // New keyrings and pins go here, and not in the user's own data folder.
  const data = mkdtempSync(join(tmpdir(), "memseal-data-"));
  process.env.XDG_DATA_HOME = data;
  process.env.XDG_STATE_HOME = join(data, "state");
  // Nor may a developer's own store, passphrase or key provider reach a command that a test starts.
  for (const name of ["DB", "PASSPHRASE", "NEW_PASSPHRASE", "KEY_PROVIDER"]) delete process.env[`MEMSEAL_${name}`];
  return () => rmSync(data, { recursive: true, force: true });
}
