// Builds a database from a backup's parts. What is still to be logged in it is handed to the caller.
import type { Keyring } from "../../../keys/keyring.js";
import { masterKeyId } from "../../../keys/keyring.js";
import { decrypt } from "../../../keys/seal.js";
import type { Entry } from "../../ledger/entry.js";
import { type Body, openBody } from "../bodies.js";
import { Log } from "../log.js";
import { partyOfEntry } from "../party-entry-id.js";
import { Slots } from "../slots.js";
import { connect, explain } from "../sqlite/database.js";
import type { Sql } from "../sqlite/sql.js";
import { diverged, LogCopy } from "./copy-log.js";
import { type KeyFate, type KeyPart, notesOf } from "./key-part.js";
import { backupDamaged } from "./lines.js";
import { citedHead, type Sources } from "./plan.js";
import type { ReadAnchor } from "./publications.js";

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
  gaps: Gaps;
  anchorsRead: ReadAnchor[];
}

/** Gives each body its key, under the new master key. No key of an erased owner is ever written. */
async function attachKeys(sql: Sql, log: Log, copy: LogCopy, keys: KeyPart, slots: Slots): Promise<Gaps> {
  const gaps: Gaps = {
    erasedRecords: [],
    erasedParties: new Map(),
    lost: [],
    partyOf: new Map(),
    changedLater: new Set(),
  };

  /** The body's exact time, or undefined if the entry is left with no body. */
  function attach(entry: Extract<Entry, { seal: object }>, known: KeyFate | undefined): number | undefined {
    const { seq, type } = entry;
    if (seq < keys.size && known?.key !== entry.seal.key) throw diverged();
    if (copy.isErased(entry)) return undefined;
    if (known?.fate === "erased") {
      if (type === "record") gaps.erasedRecords.push(seq);
      if (known.party) gaps.erasedParties.set(known.party, [...(gaps.erasedParties.get(known.party) ?? []), seq]);
      return undefined;
    }
    const data = sql.value<Buffer>("SELECT data FROM bodies WHERE seq = ?", seq);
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
    sql.run("UPDATE bodies SET owner = ?, slot = ? WHERE seq = ?", owner, slots.add(key, owner), seq);
    return Date.parse(body.at);
  }

  const fates = keys.fates();
  try {
    let time = 0;
    for (const { seq, at, json } of log.rows()) {
      const entry: Entry = JSON.parse(json);
      const exact = "seal" in entry ? attach(entry, (await fates.next()).value) : undefined;
      if (exact === undefined) sql.run("DELETE FROM bodies WHERE seq = ?", seq);
      // An entry with no body takes the earliest time that its day and its place allow.
      time = exact ?? Math.max(time, at);
      sql.run("UPDATE entries SET at = ? WHERE seq = ?", time, seq);
    }
    // Only its end vouches for what was read.
    for await (const later of fates) if (later.fate === "kept") gaps.changedLater.add(later.owner);
    return gaps;
  } finally {
    await fates.return(undefined);
  }
}

/** `keyring` is that of the store to be. If it names another store than the key part does, the log is a new one. */
export async function restore(path: string, keyring: Keyring, sources: Sources): Promise<Restored> {
  const { keys } = sources;
  const continues = { origin: keys.notes.origin, ...citedHead(sources) };
  const genesis =
    keyring.store === keys.keyring.store ? undefined : ({ type: "genesis", id: keyring.store, continues } as const);
  const sql = connect(path, true);
  try {
    sql.run("BEGIN IMMEDIATE");
    const log = new Log(sql, notesOf(keyring));
    const copy = new LogCopy(sql, log, sources, genesis);
    await copy.run();
    const gaps = await attachKeys(sql, log, copy, keys, new Slots(sql, keyring.master));
    log.sign();
    sql.run("UPDATE head SET store = ?, master_key_id = ?", keyring.store, masterKeyId(keyring.master));
    sql.run("COMMIT");
    return { gaps, anchorsRead: copy.anchorsRead };
  } catch (error) {
    throw explain(error);
  } finally {
    sql.database.close();
  }
}
