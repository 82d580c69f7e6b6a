// Builds the catalog from the entries and their bodies, for a store whose own is damaged, or that has none yet.
import { attempt } from "../../../base/attempt.js";
import { hashCiphertext, hashKey, type Seal } from "../../../keys/seal.js";
import { type Entry, parseEntry } from "../../ledger/entry.js";
import { Frontier, leafHash } from "../../ledger/tree.js";
import { type Body, openBody, type SealedBody } from "../bodies.js";
import { isOwnHead } from "../check/own-head.js";
import type { Parts } from "../parts.js";
import { partyOfEntry } from "../party-entry-id.js";
import { readHead, storeDamaged } from "../sqlite/database.js";
import { STORE_OWNER } from "./catalog.js";
import { type KnownBody, type Row, rowOf } from "./row.js";

/** Undefined for a party's entry, which does not name its owner. */
export function ownerOf(entry: Entry): string | undefined {
  if (entry.type === "record") return entry.id;
  if (entry.type === "change") return entry.record;
  return entry.type === "party" ? undefined : STORE_OWNER;
}

/** Only opening a party's body proves whose it is. */
function provenPart(entry: Entry & { seal: Seal }, stored: SealedBody | undefined) {
  if (!stored?.key || hashKey(stored.key) !== entry.seal.key) return undefined;
  if ((ownerOf(entry) ?? stored.owner) !== stored.owner) return undefined;
  const body = attempt(() => (hashCiphertext(stored.data) === entry.seal.body ? openBody<Body>(stored) : undefined));
  return body || entry.type !== "party" ? { owner: stored.owner, body } : undefined;
}

const unreadableRow = (seq: number, at: number): Row => ({
  id: seq.toString(16).padStart(32, "0"),
  at,
  kind: "unreadable",
  links: [],
});

/**
 * Returns whether every entry was proven against the owner's own checkpoint. If not, the catalog is good only for salvage.
 * A body that neither opens, nor has a tombstone, nor is logged as lost leaves its row unread, and so hides nothing.
 */
export function rebuildCatalog(parts: Parts): boolean {
  const { sql, log, bodies, catalog, custody, options } = parts;
  const signed = attempt(() => custody.checkpoints.openCheckpoint(readHead(sql).checkpoint ?? ""));
  const size = signed?.size ?? attempt(() => sql.value<number>("SELECT count(*) FROM entries"));
  if (size === undefined) throw storeDamaged("Neither the log nor its checkpoint can be read.");
  const tree = new Frontier();
  let isWhole = isOwnHead(parts);
  const noteFault = () => {
    isWhole = false;
  };

  /** A party's entry that does not open still has an id, which says whose it is unless release 1 wrote it. */
  function ownerByItsId(entry: Entry): KnownBody | undefined {
    const first = entry.type === "party" ? partyOfEntry(custody.keyring, entry) : undefined;
    const owner = first === undefined ? undefined : catalog.partyId(first);
    return owner === undefined ? undefined : { owner };
  }

  function add(seq: number): void {
    const json = log.storedText(seq);
    tree.append(leafHash(json));
    const entry = parseEntry(json);
    if (entry?.seq !== seq) throw new RangeError(`Entry ${seq} is out of its place.`);
    const known = "seal" in entry ? attempt(() => provenPart(entry, bodies.stored(seq))) : undefined;
    // An entry with no body takes the earliest time that its day and its place allow.
    const earliest = Math.max(catalog.timeOf(seq - 1), Date.parse(entry.day) || 0);
    catalog.add(
      rowOf(
        entry,
        known?.body ? Date.parse(known.body.at) : earliest,
        known ?? ownerByItsId(entry),
        catalog,
        noteFault,
      ),
    );
  }

  catalog.truncate(0);
  catalog.reserve(size);
  for (let seq = 0; seq < size; seq++) {
    if (seq % 1024 === 0) options.onProgress?.({ task: "verify", done: seq, total: size });
    try {
      add(seq);
    } catch {
      // A damaged page can yield rows of any shape, and must not hide its neighbours.
      noteFault();
      catalog.add(unreadableRow(seq, catalog.timeOf(seq - 1)));
    }
  }
  // An older checkpoint proves only the start of the log, and would undo all that follows.
  return isWhole && signed !== undefined && tree.root() === signed.root && attempt(() => log.storedSize()) === size;
}
