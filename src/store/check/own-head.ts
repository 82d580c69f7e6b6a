// A signature is not the owner's word, since an anchoring credential can make one. What that cannot make is asked too.
import { attempt } from "../../../base/attempt.js";
import { opensFormat1 } from "../../../keys/keyring.js";
import { readStoredKeyring } from "../keys/stored-keyring.js";
import type { Parts } from "../parts.js";
import { readHead, requireKnownFormat } from "../sqlite/database.js";

/** Format 1 has only the signature, so a keyring stops opening it before a credential is made, perhaps by another process. */
function trustsFormat1({ sql, custody }: Parts): boolean {
  const stored = attempt(() => readStoredKeyring(sql, custody.files));
  return custody.keyring.opensFormat1 === true && (stored === undefined || opensFormat1(stored));
}

/** Whether the stored checkpoint was written with the keyring. Either of two seals shows it, so that one may be damaged. */
export function isOwnHead(parts: Parts): boolean {
  const { sql, custody, stored, outside } = parts;
  if (requireKnownFormat(sql, custody.files.path) === 1) return trustsFormat1(parts);
  const head = attempt(() => readHead(sql));
  return head !== undefined && (outside.journal.seals(head) || attempt(() => stored.roll(head)) !== undefined);
}
