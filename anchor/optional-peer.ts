import { MemsealError } from "../keys/error.js";

/** Loads packages that are not installed with memseal. `install` is what follows `npm install`. */
export async function loadPeer<T>(install: string, load: () => Promise<T>): Promise<T> {
  try {
    return await load();
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code !== "ERR_MODULE_NOT_FOUND") throw cause;
    throw new MemsealError("missing_package", `This needs more packages. Run: npm install ${install}`, "input", {
      cause,
    });
  }
}
