// A party's receipt does not show whose it is, and a recovery that has only the receipt must know what to hold.
// So its id is one AES block of two `seq`s, the party's and its own. No block repeats, so to others the ids are random.
import { createCipheriv, createDecipheriv } from "node:crypto";
import { type Keyring, keyFor } from "../../keys/keyring.js";
import { type Holder, partsOf } from "./parts.js";

const ONE_BLOCK = "aes-256-ecb";

const keyOf = (keyring: Keyring) => keyFor(keyring, "memseal-party-entry/1");

/** `party` is the `seq` of the party's first entry, which may be this one. */
export function partyEntryId(keyring: Keyring, party: number, seq: number): string {
  const block = Buffer.alloc(16);
  block.writeBigUInt64BE(BigInt(party), 0);
  block.writeBigUInt64BE(BigInt(seq), 8);
  return createCipheriv(ONE_BLOCK, keyOf(keyring), null).setAutoPadding(false).update(block).toString("hex");
}

/** The `seq` of an entry's party. Undefined if the id is a random one, as release 1 gave. */
export function partyOfEntry(keyring: Keyring, { id, seq }: { id: string; seq: number }): number | undefined {
  const block = createDecipheriv(ONE_BLOCK, keyOf(keyring), null).setAutoPadding(false).update(id, "hex");
  return block.readBigUInt64BE(8) === BigInt(seq) ? Number(block.readBigUInt64BE(0)) : undefined;
}

/** Whether a party has, or may have, a later entry. Of one that is unread, only the entries' ids can tell. */
export function mayHaveChanged(store: Holder, party: number): boolean {
  const { catalog, custody } = partsOf(store);
  if (catalog.lastChange(party) !== undefined) return true;
  if (!catalog.row(party).isUnread) return false;
  const firstOf = (seq: number) => partyOfEntry(custody.keyring, { id: catalog.idOf(seq), seq });
  return firstOf(party) !== party || catalog.parties().some((seq) => seq > party && firstOf(seq) === party);
}
