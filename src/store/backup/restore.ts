// Builds a database from a backup's parts. What is still to be logged in it is handed to the caller.

import { decrypt } from "../../../keys/seal.js";
import type { Entry, EntryFields } from "../../ledger/entry.js";
import { apply } from "../apply.js";
import type { KeyedBody } from "../bodies.js";
import { type Body, openBody } from "../bodies.js";
import type { CatalogReader } from "../catalog/catalog.js";
import { Custody } from "../keys/custody.js";
import type { StoreOptions } from "../parts.js";
import { Parts } from "../parts.js";
import { partyOfEntry } from "../party-entry-id.js";
import { explain } from "../sqlite/database.js";
import { Store } from "../store.js";
import { diverged, LogCopy } from "./copy-log.js";
import type { KeyFate, KeyPart } from "./key-part.js";
import { backupDamaged } from "./lines.js";
import { citedHead, reachOf, type Sources } from "./plan.js";
import type { ReadAnchor } from "./rebuild-journal.js";
import type { Stage } from "./staging.js";

/** Entries that have no body and no tombstone yet, by `seq`. */
export interface Gaps {
  /** Records that the key part knows to have been erased. */
  erasedRecords: number[];
  /** The same for the entries of parties, by the party's id. */
  erasedParties: Map<string, number[]>;
  /** Their key or their ciphertext is in none of the sources. */
  lost: number[];
  /** The party of each lost party entry, by its id or its `seq`, where that can be told. */
  partyOf: Map<number, string | number | undefined>;
  /** The ids of records and parties that the key part has keys of later entries for. */
  changedLater: Set<string>;
}

export interface Restored {
  store: Store;
  catalog: CatalogReader;
  gaps: Gaps;
  anchorsRead: ReadAnchor[];
  /** The original log's root at the size of each of its destinations. */
  roots: ReadonlyMap<number, string | undefined>;
}

/** The old log's successor key has no say over the new one, whose first `successor` event must be its own. */
function inNewLog(entry: Entry, genesis: EntryFields): EntryFields {
  if (entry.seq === 0) return genesis;
  return entry.type === "event" && entry.action === "successor" ? { ...entry, action: "former_successor" } : entry;
}

/**
 * Applies each entry, with its body if a key for it is known. No key of an erased owner is ever written. With `genesis`
 * the log is a new one, in which every later entry keeps its `seq`.
 */
async function applyAll(parts: Parts, copy: LogCopy, keys: KeyPart, genesis?: EntryFields): Promise<Gaps> {
  const gaps: Gaps = {
    erasedRecords: [],
    erasedParties: new Map(),
    lost: [],
    partyOf: new Map(),
    changedLater: new Set(),
  };

  /** Undefined if the entry is left with no body. */
  function bodyOf(
    entry: Extract<Entry, { seal: object }>,
    data: Buffer | null,
    known?: KeyFate,
  ): KeyedBody | undefined {
    const { seq, type } = entry;
    if (seq < keys.size && known?.key !== entry.seal.key) throw diverged();
    // The root of data that ends early cannot be held against the key part, and a credential could have signed it.
    if (copy.isErased(entry) && known?.fate === "kept" && copy.size <= keys.size) throw diverged();
    if (copy.isErased(entry)) return undefined;
    if (known?.fate === "erased") {
      if (type === "record") gaps.erasedRecords.push(seq);
      if (known.party) gaps.erasedParties.set(known.party, [...(gaps.erasedParties.get(known.party) ?? []), seq]);
      return undefined;
    }
    if (known?.fate !== "kept" || !data) {
      gaps.lost.push(seq);
      if (type === "party") {
        gaps.partyOf.set(seq, known?.fate === "kept" ? known.owner : partyOfEntry(keys.keyring, entry));
      }
      return undefined;
    }
    const { owner } = known;
    const key = decrypt(keys.keyring.master, Buffer.from(known.slot, "base64"), owner);
    const body = openBody<Body>({ owner, data, key });
    if (!key || !body) throw backupDamaged(keys.path, `the key of entry ${seq} does not open its body`);
    return { owner, body, data, key };
  }

  const fates = keys.fates();
  try {
    let time = 0;
    for (const { entry, data } of copy.drain()) {
      const sealed = "seal" in entry ? bodyOf(entry, data, (await fates.next()).value) : undefined;
      const day = Date.parse(entry.day);
      // An entry with no body takes the earliest time that its day and its place allow.
      time = sealed ? Date.parse(sealed.body.at) : Math.max(time, day);
      const fields = genesis ? inNewLog(entry, genesis) : entry;
      apply(parts, parts.log.following(fields, day), time, sealed);
    }
    // What the log calls lost stays lost, even if these sources happen to hold it.
    for (const seq of parts.catalog.lostEntries()) parts.bodies.destroy(seq, parts.bodies.stored(seq)?.owner ?? "");
    // Only its end vouches for what was read.
    for await (const later of fates) if (later.fate === "kept") gaps.changedLater.add(later.owner);
    return gaps;
  } finally {
    await fates.return(undefined);
  }
}

/**
 * `keyring` is that of the store to be, and is in no file yet. If it names another store than the key part does, the
 * log is a new one. The caller closes the store.
 */
export async function restore(
  { files, keyring, connect }: Stage,
  sources: Sources,
  options: StoreOptions,
): Promise<Restored> {
  const { keys } = sources;
  const continues = { origin: keys.checkpoints.origin, ...citedHead(sources) };
  const genesis =
    keyring.store === keys.keyring.store ? undefined : ({ type: "genesis", id: keyring.store, continues } as const);
  const sql = connect();
  try {
    const parts = new Parts(sql, new Custody(keyring, files, undefined), {
      ...options,
      pin: false,
      onDamage: undefined,
    });
    // Nobody else knows of this file, so its one transaction can stay open while the sources are read.
    sql.run("BEGIN IMMEDIATE");
    const copy = new LogCopy(sql, sources);
    await copy.run();
    parts.catalog.reserve(reachOf(sources));
    const gaps = await applyAll(parts, copy, keys, genesis);
    // No key has been in any other file, so those erasures need no step and no renewal.
    parts.firstErasure = undefined;
    parts.bodies.astray.clear();
    parts.slots.settled();
    parts.custody.keyring = { ...keyring, since: parts.catalog.size };
    parts.noteMaster();
    parts.seal();
    sql.run("UPDATE head SET store = ?", keyring.store);
    sql.run("COMMIT");
    return { store: new Store(parts), catalog: parts.catalog, gaps, anchorsRead: copy.anchorsRead, roots: copy.roots };
  } catch (error) {
    sql.database.close();
    throw explain(error);
  }
}
