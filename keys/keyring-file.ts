import { existsSync, readdirSync, readFileSync, realpathSync, rmSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { writeDurably } from "./durable-file.js";
import { MemsealError } from "./error.js";
import { encodeKeyring, type Keyring, parseKeyring, type StoredKeyring } from "./keyring.js";

const MAX_KEYRING_BYTES = 65_536;

export function readKeyring(path: string): StoredKeyring {
  const file = statSync(path, { throwIfNoEntry: false });
  if (!file) {
    throw new MemsealError(
      "keyring_missing",
      `The keyring ${path} is missing, and the store cannot be read without it. Put it back, name it with --keyring, or recover a backup.`,
    );
  }
  if (!file.isFile() || file.size > MAX_KEYRING_BYTES) {
    throw new MemsealError("keyring_damaged", `${path} is not a keyring.`);
  }
  return parseKeyring(readFileSync(path, "utf8"));
}

/** Call only under the database's write lock. */
export function writeKeyring(path: string, keyring: Keyring): void {
  // Replacing a symbolic link would leave the old master key where it pointed.
  const target = existsSync(path) ? realpathSync(path) : path;
  removeLeftovers(target);
  writeDurably(target, encodeKeyring(keyring));
}

/** A crash can leave a temporary file behind, with a master key in it. */
function removeLeftovers(path: string): void {
  const name = basename(path);
  for (const sibling of readdirSync(dirname(path))) {
    if (sibling.startsWith(name) && /^\.[0-9a-f]{12}\.tmp$/.test(sibling.slice(name.length))) {
      rmSync(join(dirname(path), sibling));
    }
  }
}
