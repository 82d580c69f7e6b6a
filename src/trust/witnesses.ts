// Which records could bear another out, and how many of them are independent.

import { Groups } from "../../base/groups.js";
import { standingKey } from "../records/attestation.js";
import type { Reading } from "../records/context.js";
import { linkedVersion, load } from "../records/load.js";
import { lookup } from "../records/lookups.js";
import { isCurrent, type StoredRecord, valueIn } from "../records/model.js";
import { foldSource } from "../records/source-spellings.js";
import { wordingOf } from "../records/versions/clash.js";
import { isVisible, type VisibleRecord } from "../records/visible.js";
import type { Reader } from "../store/reader.js";
import { contributors } from "./sources.js";

/** From each end, so that a flood of repeats hides no witness that came before it. It can never add one. */
const MOST_REPEATS_READ = 64;

/** The versions that this one restated. They are superseded in name alone: their value is still the current one. */
function restated(store: Reader, record: StoredRecord): StoredRecord[] {
  const earlier = [];
  for (let later = record, read = 0; later.state.policy === "keyed" && read < MOST_REPEATS_READ; read++) {
    const old = linkedVersion(store, later, later.state.supersedes);
    if (old?.state.status !== "superseded" || valueIn(old.body) !== valueIn(record.body)) break;
    if (!old.state.invalidated_by) earlier.push(old);
    later = old;
  }
  return earlier;
}

/** One that the index names in error takes no place among them. */
function firstClaiming(store: Reader, seqs: number[], claim: string): StoredRecord[] {
  const records = [];
  for (const seq of seqs) {
    const record = load(store, seq);
    if (record && lookup.claim(record.body) === claim) records.push(record);
    if (records.length === MOST_REPEATS_READ) break;
  }
  return records;
}

/**
 * Live records with a source, which the caller sees: the record's own parents, and those that make the same claim.
 * Recall asks this of each hit, so a damaged record is no witness, and no error.
 */
export function possibleWitnesses({ store, index, caller }: Reading, record: StoredRecord): VisibleRecord[] {
  const claim = lookup.claim(record.body);
  const all = index.lookup(store, claim).filter((seq) => seq !== record.seq);
  const earliest = firstClaiming(store, all, claim);
  const rest = all.filter((seq) => seq > (earliest.at(-1)?.seq ?? Infinity));
  const latest = earliest.length < MOST_REPEATS_READ ? [] : firstClaiming(store, rest.reverse(), claim).reverse();
  // A premise that was inferred later says nothing about whether the record is true.
  const parents = store.catalog.parents(record.seq).filter(({ id }) => !record.state.premises?.includes(id));
  const parentRecords = parents.flatMap(({ seq }) => load(store, seq) ?? []);
  const live = [
    ...parentRecords,
    ...[...earliest, ...latest].filter(({ body }) => body.collection === undefined),
  ].filter(
    (witness) => isCurrent(witness, store.now()) && (!witness.body.private || witness.body.agent === record.body.agent),
  );
  const versions = isCurrent(record, store.now()) ? restated(store, record) : [];
  return [...live, ...versions]
    .filter(({ body }) => body.source !== undefined)
    .filter((witness) => isVisible(store, caller, witness));
}

/** The share of the shorter text's words that the other has too. */
export function coherenceOf(left: StoredRecord, right: StoredRecord): number {
  if (left.body.key !== undefined && left.body.key === right.body.key && valueIn(left.body) === valueIn(right.body))
    return 1;
  const [one, other] = [wordingOf(left.body.text).words, wordingOf(right.body.text).words];
  return [...one].filter((word) => other.has(word)).length / Math.max(1, Math.min(one.size, other.size));
}

/** What identifies the voice of a record. Two records that share any mark are one voice. */
function ownMarks(record: StoredRecord): string[] {
  const { id, body } = record;
  // The owner has read what is external. Any other unattested label is only the agent's word.
  const isAgentsWord = body.agent !== undefined && !standingKey(record) && body.origin !== "external";
  return [
    `record ${id}`,
    ...(body.source === undefined ? [] : [`source ${foldSource(body.source)}`]),
    ...(body.attestation ? [`key ${body.attestation.key}`] : []),
    ...(isAgentsWord ? [`agent ${body.agent}`] : []),
  ];
}

/** A witness that rests on another voice is an echo of it. */
const marksOf = (store: Reader, witness: StoredRecord) => [
  ...ownMarks(witness),
  ...contributors(store, [witness]).map(({ name }) => `source ${foldSource(name)}`),
  ...store.catalog.parents(witness.seq).map(({ id }) => `record ${id}`),
];

/** One witness for each voice besides the record's own. */
export function independentOf(store: Reader, record: StoredRecord, witnesses: StoredRecord[], burstMs?: number) {
  const voices = new Groups<string>();
  const join = ([first = "", ...others]: string[]) => {
    for (const other of others) voices.join(first, other);
  };
  const voiceOf = ({ id }: StoredRecord) => voices.of(`record ${id}`);

  join(ownMarks(record));
  for (const witness of witnesses) join(marksOf(store, witness));
  const others = witnesses.filter((witness) => voiceOf(witness) !== voiceOf(record)).sort((a, b) => a.seq - b.seq);
  for (const [place, witness] of others.entries()) {
    const before = others[place - 1];
    const isBurst =
      before && burstMs !== undefined && Date.parse(witness.body.at) - Date.parse(before.body.at) <= burstMs;
    if (isBurst) join([`record ${before.id}`, `record ${witness.id}`]);
  }
  return [...new Map(others.map((witness) => [voiceOf(witness), witness])).values()];
}
