// What the thief of an anchoring credential can do to a database: write any log, and sign it.

import { encodeEntry, NO_PREVIOUS } from "../../../src/ledger/entry.js";
import { Frontier, leafHash } from "../../../src/ledger/tree.js";
import { Signers } from "../../../src/store/keys/custody.js";
import { LOWEST_STORED_LEVEL } from "../../../src/store/log.js";
import { JournalRows } from "../../../src/store/outside/journal-rows.js";

let invented = 0;
export const inventedId = () => (++invented).toString(16).padStart(32, "e");

/** The entries as a sound log has them, its signed checkpoint and its stored hashes. */
export function signedLog(seeds, entries) {
  const [frontier, subtrees] = [new Frontier(), []];
  let [prev, erased] = [NO_PREVIOUS, 0];
  const texts = entries.map((entry, seq) => {
    if (entry.type === "tombstone") erased++;
    const text = encodeEntry({ ...entry, seq, prev, erased });
    prev = leafHash(text);
    frontier.append(prev, (...subtree) => subtree[0] >= LOWEST_STORED_LEVEL && subtrees.push(subtree));
    return text;
  });
  const checkpoint = new Signers(seeds).checkpoints.signCheckpoint({ size: texts.length, root: frontier.root() });
  return { texts, subtrees, checkpoint };
}

/** An edit that puts `change(entries)` in the log's place. Each entry takes along the body of the `seq` that it has. */
export const rewriting = (seeds, change) => (database) => {
  const isFormat1 = database.pragma("user_version", { simple: true }) === 1;
  const entries = change(database.prepare("SELECT json FROM entries ORDER BY seq").pluck().all().map(JSON.parse));
  const bodies = new Map(
    database
      .prepare("SELECT * FROM bodies")
      .all()
      .map((row) => [row.seq, row]),
  );
  const { texts, subtrees, checkpoint } = signedLog(seeds, entries);
  const times = isFormat1 && database.prepare("SELECT at FROM entries ORDER BY seq").pluck().all();
  database.exec("DELETE FROM entries; DELETE FROM subtrees; DELETE FROM bodies");
  for (const [seq, text] of texts.entries()) {
    const { id, seq: formerly } = entries[seq];
    if (times)
      database
        .prepare("INSERT INTO entries (seq, id, at, json) VALUES (?, ?, ?, ?)")
        .run(seq, id, times[formerly] ?? times.at(-1), text);
    else database.prepare("INSERT INTO entries (seq, whole) VALUES (?, ?)").run(seq, text);
    const body = bodies.get(formerly);
    if (body) database.prepare("INSERT INTO bodies VALUES (?, ?, ?, ?)").run(seq, body.owner, body.slot, body.data);
  }
  for (const subtree of subtrees) database.prepare("INSERT INTO subtrees VALUES (?, ?, ?)").run(...subtree);
  database.prepare("UPDATE head SET checkpoint = ?").run(checkpoint);
};

/** An edit that drops the journal's trips with ciphertext, and signs what is left. */
export const hidingCiphertext = (seeds) => (database) => {
  database.exec("DELETE FROM journal WHERE value ->> '$.trip.bodies' > 0");
  const rows = new Map(database.prepare("SELECT key, value FROM journal WHERE key != 'job'").raw().all());
  const [, revision, , mac] = database.prepare("SELECT journal FROM head").pluck().get().split(" ");
  const digest = new JournalRows(rows).digest();
  const signature = new Signers(seeds).logKey.sign(Buffer.from(`memseal-journal/2\n${digest}\n${revision}`));
  database.prepare("UPDATE head SET journal = ?").run(`${digest} ${revision} ${signature.toString("base64")} ${mac}`);
};

const isHold = ({ action }) => action === "legal_hold";
const appending = (more) => (entries) => [
  ...entries,
  ...more(entries).map((entry) => ({ v: 1, ...entry, id: inventedId(), day: entries.at(-1).day })),
];
export const burying = (record) =>
  appending((entries) => [
    { type: "tombstone", record, erasure: entries.findLast(({ type }) => type === "erasure").id },
  ]);

/** Those that leave the last entry, or all entries, in their places get past the pin. */
export function signedEditsOf(seeds, { facts }) {
  const changes = {
    "drop a legal hold": (entries) => entries.filter((entry) => !isHold(entry)),
    "put an event in a legal hold's place": (entries) => {
      const event = entries.find(({ action }) => action === "backup");
      return entries.map((entry) => (isHold(entry) ? { ...event, id: entry.id, day: entry.day } : entry));
    },
    "cut the log before its last change": (entries) =>
      entries.slice(
        0,
        entries.findLastIndex(({ type }) => type === "change"),
      ),
    "drop the tombstones": (entries) => entries.filter(({ type }) => type !== "tombstone"),
    "drop each record's parents": (entries) => entries.map(({ derived_from: _, ...entry }) => entry),
    "bury a held record": burying(facts.kept),
    "log an earlier change again": appending((entries) => [entries.find(({ type }) => type === "change")]),
    "log a backup that was not made": appending((entries) => [entries.find(({ action }) => action === "backup")]),
  };
  return Object.entries(changes).map(([name, change]) => ({ name, edit: rewriting(seeds, change) }));
}
