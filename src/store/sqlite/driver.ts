// SQLite's driver is native code, built at install time for one major version of Node.
import { createRequire } from "node:module";
import { resolve } from "node:path";
import Database from "better-sqlite3";
import { MemsealError } from "../../../base/error.js";

const REBUILD = "`npm rebuild better-sqlite3`";

/** The folder whose node_modules holds the driver. */
const installFolder = () => resolve(createRequire(import.meta.url).resolve("better-sqlite3/package.json"), "../../..");

/** Fails with the cure if the driver does not load. Call it before making any file. */
export function requireDriver(): void {
  try {
    new Database(":memory:").close();
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code === "ERR_DLOPEN_FAILED") {
      const problem = `memseal was installed for another Node or system than this one (Node ${process.version}).`;
      const cure = `Run ${REBUILD} in ${installFolder()}, or use the Node that installed it.`;
      throw new MemsealError("wrong_node", `${problem} ${cure}`, "unchecked", { cause });
    }
    // The driver's loader lists the places where it looked.
    if (cause instanceof Error && "tries" in cause) {
      const problem = "SQLite's driver is not built, because its install script did not run.";
      const cure = `In ${installFolder()}, run \`npm approve-scripts better-sqlite3\` (npm 12 or later), then ${REBUILD}.`;
      throw new MemsealError("missing_package", `${problem} ${cure}`, "input", { cause });
    }
    throw cause;
  }
}
