import manifest from "../package.json" with { type: "json" };
import { MemsealError } from "./error.js";

type Peer = keyof typeof manifest.peerDependencies;

/** Loads packages that are not installed with memseal. `peers` are all that the feature needs. */
export async function loadPeer<T>(peers: Peer[], load: () => Promise<T>): Promise<T> {
  try {
    return await load();
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code !== "ERR_MODULE_NOT_FOUND") throw cause;
    const install = peers.map((name) => `"${name}@${manifest.peerDependencies[name]}"`).join(" ");
    const message = `This needs more packages beside memseal (so add --global if it is global). Run: npm install ${install}`;
    throw new MemsealError("missing_package", message, "input", { cause });
  }
}
