// Names each record whose source or lineage is not what its receipt fixed. `verify` covers more, and names fewer.

import { attempt } from "../../base/attempt.js";
import { hashCiphertext, hashKey } from "../../keys/seal.js";
import type { Entry } from "../ledger/entry.js";
import { parseEntry } from "../ledger/entry.js";
import { Frontier, leafHash } from "../ledger/tree.js";
import { attestationFault } from "../records/attestation.js";
import { keysOf } from "../records/attested/keys.js";
import type { Reading } from "../records/context.js";
import { load } from "../records/load.js";
import type { PartyBody, RecordBody } from "../records/model.js";
import { type Body, openBody } from "../store/bodies.js";
import { PARTY_ROLES } from "../store/catalog/row.js";
import { custodyOf } from "../store/parts.js";
import type { Reader } from "../store/reader.js";
import { isWhole, pinState } from "../store/salvage.js";

export interface Attribution {
  ok: boolean;
  /** How many unforgotten records were checked, and how many of them carry an attestation that holds. */
  records: number;
  attested: number;
  /** `id` is absent when the fault is the whole log's. */
  problems: { id?: string; code: string; message: string }[];
}

const FAULTS = {
  entry_edited: "Its receipt is not the one that the log chains to.",
  body_edited: "Its body, which holds its source, is missing or is not the one that its receipt sealed.",
  parent_link_changed: "Its parents are not those that its receipts name.",
  source_link_changed: "It is linked to other sources than those sealed with it.",
  subject_link_changed: "It is linked to other subjects than those sealed with it.",
  attestation_invalid: "Its attestation does not hold.",
  attestation_unknown_key: "It is attested under another key than those named for its source.",
  attestation_compromised: "It came while its key was compromised, and has not been retracted.",
};
type Fault = keyof typeof FAULTS;

/** Only a body that its entry's seal commits to. */
function sealedBody<Content extends Body>(store: Reader, entry: Entry): { owner: string; body: Content } | undefined {
  const sealed = store.bodies.stored(entry.seq);
  if (!sealed?.key || !("seal" in entry)) return undefined;
  const isSealed = hashCiphertext(sealed.data) === entry.seal.body && hashKey(sealed.key) === entry.seal.key;
  const body = isSealed ? openBody<Content>(sealed) : undefined;
  return body && { owner: sealed.owner, body };
}

/** What the log itself says, with no table's help. It keeps nothing of a record that only has its own entry. */
function readLog(store: Reader) {
  const [edited, erased] = [new Set<string>(), new Set<string>()];
  const laterParents = new Map<string, string[]>();
  const parties = new Map<string, { seq: number; name: string }>();
  const tree = new Frontier();
  let last: { leaf: string; record?: string } | undefined;
  for (const { json } of store.log.storedRows()) {
    const entry = parseEntry(json);
    if (last?.record && entry && entry.prev !== last.leaf) edited.add(last.record);
    last = { leaf: leafHash(json) };
    tree.append(last.leaf);
    if (entry?.type === "record") last.record = entry.id;
    if (entry?.type === "change") {
      last.record = entry.record;
      if (entry.derived_from)
        laterParents.set(entry.record, (laterParents.get(entry.record) ?? []).concat(entry.derived_from));
    }
    if (entry?.type === "tombstone" && "record" in entry) erased.add(entry.record);
    const party = entry?.type === "party" ? sealedBody<PartyBody>(store, entry) : undefined;
    if (entry && party && !parties.has(party.owner))
      parties.set(party.owner, { seq: entry.seq, name: party.body.name });
  }
  const isSigned =
    custodyOf(store).checkpoints.openCheckpoint(store.log.storedCheckpoint() ?? "")?.root === tree.root();
  // No entry follows the newest, so only the checkpoint vouches for it.
  if (!isSigned && last?.record && [...edited].every((id) => erased.has(id))) edited.add(last.record);
  return { edited, erased, laterParents, parties, isSigned };
}

const sameSet = (left: string[], right: string[]) =>
  [...new Set(left)].sort().join() === [...new Set(right)].sort().join();

export function checkAttribution(context: Reading): Attribution {
  const { store } = context;
  const { edited, erased, laterParents, parties, isSigned } = readLog(store);
  // What a recovery logged as lost has no body to compare.
  const lost = new Set(store.catalog.lostRecords());
  const problems: Attribution["problems"] = [];
  if (!isSigned) problems.push({ code: "log_damaged", message: "The log does not hash to its signed checkpoint." });
  else if (!isWhole(store))
    problems.push({ code: "log_damaged", message: "The log is not one that this keyring wrote." });
  const { rollback } = pinState(store);
  if (rollback) problems.push({ code: "rollback", message: rollback.message });
  let [records, attested] = [0, 0];
  for (const { seq, json } of store.log.storedRows()) {
    const entry = parseEntry(json);
    if (entry?.type !== "record" || erased.has(entry.id) || lost.has(seq)) continue;
    if (!store.catalog.isHidden(seq)) records++;
    const { id } = entry;
    const parents = [...(entry.derived_from ?? []), ...(laterParents.get(id) ?? [])];
    const body = sealedBody<RecordBody>(store, entry)?.body;
    const linked = store.catalog.partyLinks(entry.seq);
    const differs = (own: "source" | "subject") =>
      body !== undefined &&
      (parties.get(body.parties?.[own]?.[0] ?? "")?.name !== body[own] ||
        PARTY_ROLES.filter((role) => role.endsWith(own)).some((role) => {
          const sealed = (body.parties?.[role] ?? []).map(
            (party) => `${parties.get(party)?.seq ?? store.catalog.partySetSeq(party)}`,
          );
          const inTables = linked.flatMap((link) => (link.role === role ? `${link.party}` : []));
          return !sameSet(sealed, inTables);
        }));
    const parentsInTables = store.catalog.parents(entry.seq).map((parent) => parent.id);
    // Damage to a party or a change is `verify`'s to name, and must not stop this check.
    const isKeyNamed = body?.attestation && attempt(() => keysOf(context, body).names(body.attestation?.key));
    const state = body?.attestation && attempt(() => load(store, seq)?.state);
    const found: Record<Fault, boolean> = {
      entry_edited: edited.has(id),
      body_edited: !body,
      parent_link_changed: !sameSet(parents, parentsInTables),
      source_link_changed: differs("source"),
      subject_link_changed: differs("subject"),
      attestation_invalid: body !== undefined && attestationFault(body) !== undefined,
      attestation_unknown_key: isKeyNamed === false,
      attestation_compromised: state?.attestation_void === "compromised" && state.status === "active",
    };
    for (const code of Object.keys(FAULTS) as Fault[])
      if (found[code]) problems.push({ id, code, message: FAULTS[code] });
    if (body?.attestation && !found.attestation_invalid && !state?.attestation_void) attested++;
  }
  return { ok: problems.length === 0, records, attested, problems };
}
