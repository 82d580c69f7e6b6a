import { readFileSync, statSync } from "node:fs";
import { replaceSecretFile } from "../base/durable-file.js";
import { MemsealError } from "../base/error.js";
import { refusePipe } from "../base/small-file.js";
import { decodeText } from "../base/text.js";
import { IF_KEYRING_LOST, keyringOption } from "../base/wording.js";
import { encodeKeyring, type Keyring, keyringDamaged, parseKeyring, type StoredKeyring } from "./keyring.js";

const MAX_KEYRING_BYTES = 65_536;

export function readKeyring(path: string): StoredKeyring {
  const file = statSync(path, { throwIfNoEntry: false });
  if (!file) {
    throw new MemsealError(
      "keyring_missing",
      (option) =>
        `The keyring ${path} is missing, and the store cannot be read without it. Put it back, or name it with ${keyringOption(option)}. ${IF_KEYRING_LOST}`,
    );
  }
  refusePipe(path, file);
  if (!file.isFile() || file.size > MAX_KEYRING_BYTES) {
    throw new MemsealError("keyring_damaged", `${path} is not a keyring.`);
  }
  const text = decodeText(readFileSync(path));
  if (text === undefined) throw keyringDamaged("it is not UTF-8 text", path);
  return parseKeyring(text, path);
}

/** Call only under the database's write lock. */
export function writeKeyring(path: string, keyring: Keyring): void {
  replaceSecretFile(path, encodeKeyring(keyring), true);
}
