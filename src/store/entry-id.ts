// A recovery reads entries that came after its key part, and has only their signature, which an anchoring credential can
// make too. So an entry's id is a MAC of the rest of it, `prev` included. To others it is as random as any id.
import { createHmac } from "node:crypto";
import { type Keyring, keyFor } from "../../keys/keyring.js";
import { type Entry, encodeEntry } from "../ledger/entry.js";

export const entryIdOf = (keyring: Keyring, entry: Entry): string =>
  createHmac("sha256", keyFor(keyring, "memseal-entry-id/1"))
    .update(encodeEntry({ ...entry, id: "" }))
    .digest("hex")
    .slice(0, 32);

/** Their ids have other work to do. Without its body, such an entry erases nothing and changes no record's status. */
const choosesItsId = (entry: Entry) =>
  entry.type === "record" || entry.type === "party" || (entry.type === "event" && entry.action === "import");

/** Whether an entry that follows a key part with this keyring was made without it. Release 1 gave random ids. */
export const isForged = (keyring: Keyring, entry: Entry): boolean =>
  !keyring.opensFormat1 && !choosesItsId(entry) && entry.id !== entryIdOf(keyring, entry);
