import { homedir } from "node:os";
import { resolve } from "node:path";

/** Settings files of MCP clients reach us with no shell to expand `~`. */
export const expandPath = (path: string) => resolve(path.replace(/^~(?=$|[\\/])/, () => homedir()));

/** Of a URL, or a path on a server. */
export const withoutEndSlashes = (path: string) => path.replace(/(?<!\/)\/+$/, "");
