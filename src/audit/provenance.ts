// Where a record came from. A caller bound to a scope or an agent is shown only the records that it could `get`.

import * as z from "zod";
import * as field from "../../base/fields.js";
import { withoutUndefined } from "../../base/json.js";
import type { Status } from "../ledger/entry.js";
import { leafHash } from "../ledger/tree.js";
import { attestationFault } from "../records/attestation.js";
import { keysOf } from "../records/attested/keys.js";
import { seesAll } from "../records/caller.js";
import type { Reading } from "../records/context.js";
import { withVersions } from "../records/forget/reach.js";
import { sourcesOf, subjectsOf } from "../records/lineage.js";
import { isGone } from "../records/load.js";
import { type AttestationVoid, type Origin, statusAt } from "../records/model.js";
import { partyById } from "../records/parties.js";
import { loadVisible, requireRecord, type VisibleRecord } from "../records/visible.js";
import { anchorsCovering } from "./excerpt.js";

export interface Traced {
  id: string;
  /** A bound caller gets `unavailable` alike for what is forgotten and what is not its to see. */
  status: Status | "forgotten" | "lost" | "unavailable";
  /** Cut to 200 characters, except in the record asked about. */
  text?: string;
  origin?: Origin;
  subject?: string;
  source?: string;
  agent?: string;
  recordedAt?: string;
  orphan?: boolean;
  /**
   * It is `valid` if its signature holds and it is not `void`. `pinned` says whether the owner has named this key for the
   * source, and is absent if none is named. `at` is the time that was signed.
   */
  attestation?: { key: string; valid: boolean; pinned?: boolean; at?: string; void?: AttestationVoid };
  derivedFrom: string[];
}

const MAX_LINES = 100;
const MAX_DEPTH = 16;

/** Quoted, so that a text or name cannot pass for a branch of the tree or for a label. */
const quoted = (text: string) => JSON.stringify(text);

const FAULTS = {
  compromised: "ATTESTED BY A COMPROMISED KEY",
  other_store: "ATTESTED FOR ANOTHER STORE",
  invalid: "ATTESTATION INVALID",
};

function lineOf({ id, status, text, origin, source, agent, orphan, attestation }: Traced): string {
  const signed = attestation?.valid
    ? `attested by key ${attestation.key.slice(0, 16)}…`
    : FAULTS[attestation?.void ?? "invalid"];
  const labels = [
    status !== "active" && status,
    origin,
    source !== undefined && `source ${quoted(source)}`,
    agent !== undefined && `agent ${quoted(agent)}`,
    attestation && signed,
    orphan && "orphan",
  ];
  return `${id}  [${labels.filter(Boolean).join(", ")}]${text === undefined ? "" : `  ${quoted(text)}`}`;
}

/** Each ancestor is drawn once. What does not fit is counted in a last line. */
function drawTree(root: Traced, ancestors: Traced[], total: number): string {
  const byId = new Map(ancestors.map((ancestor) => [ancestor.id, ancestor]));
  const drawn = new Set<string>();
  const lines = [lineOf(root)];
  const branch = (node: Traced, indent: string, depth: number): void => {
    const parents = depth < MAX_DEPTH ? node.derivedFrom.flatMap((id) => byId.get(id) ?? []) : [];
    for (const parent of parents) {
      if (lines.length >= MAX_LINES) return;
      const isLast = parent === parents.at(-1);
      const isNew = !drawn.has(parent.id);
      lines.push(`${indent}${isLast ? "└─ " : "├─ "}${isNew ? lineOf(parent) : `${parent.id}  (see above)`}`);
      drawn.add(parent.id);
      if (isNew) branch(parent, `${indent}${isLast ? "   " : "│  "}`, depth + 1);
    }
  };
  branch(root, "", 0);
  if (drawn.size < total) lines.push(`… and ${(total - drawn.size).toLocaleString("en")} more`);
  return lines.join("\n");
}

export const provenanceInput = z.strictObject({
  id: field.anyId.describe("The record's id"),
  limit: z.int().min(0).optional().describe("List only this many ancestors, nearest first, and as many versions"),
});

export interface Provenance extends Traced {
  /** Its own, and those that it inherits. */
  subjects: string[];
  sources: string[];
  /** Nearest first. A parent is at depth 1. */
  ancestors: (Traced & { depth: number })[];
  ancestorCount: number;
  /** The other versions of the same fact, in log order. */
  versions: Traced[];
  /** Its entry in the log, and that entry's leaf hash in hex. */
  receipt: { seq: number; day: string; leaf: string };
  /** The first anchor at each destination that covers the entry. */
  anchors: { network: string; size: number; day: string; transaction?: string; blockTime?: string }[];
  /** The record and its ancestors, drawn in text. */
  tree: string;
}

const EXCERPT_LENGTH = 200;
const cut = (text: string) =>
  text.length > EXCERPT_LENGTH ? `${text.slice(0, EXCERPT_LENGTH - 1).toWellFormed()}…` : text;

function traced(context: Reading, record: VisibleRecord): Traced {
  const { store } = context;
  const { body, state } = record;
  const { origin, subject, source, agent, orphan, attestation } = body;
  return withoutUndefined({
    id: record.id,
    status: statusAt(record, store.now()),
    text: cut(body.text),
    ...{ origin, subject, source, agent, recordedAt: body.at, orphan },
    attestation:
      attestation &&
      withoutUndefined({
        key: attestation.key,
        valid: !attestationFault(body) && !state.attestation_void,
        pinned: keysOf(context, body).names(attestation.key),
        at: attestation.at,
        void: state.attestation_void,
      }),
    derivedFrom: store.catalog.parents(record.seq).map(({ id }) => id),
  });
}

export function provenance(context: Reading, { id, limit = Infinity }: z.output<typeof provenanceInput>): Provenance {
  const { store, caller } = context;
  const isWholeOwner = seesAll(caller);
  const record = requireRecord(context, id);
  const names = { subjects: new Set<string>(), sources: new Set<string>() };
  const ancestors: Provenance["ancestors"] = [];

  // A Map is walked in the order of insertion, which makes this breadth first with no recursion.
  const depths = new Map([[record.seq, 0]]);
  for (const [seq, depth] of depths) {
    const [seen] = loadVisible(context, [seq]);
    const parents = seen || isWholeOwner ? store.catalog.parents(seq) : [];
    for (const parent of parents) if (!depths.has(parent.seq)) depths.set(parent.seq, depth + 1);
    if (seen?.body.subject !== undefined) names.subjects.add(seen.body.subject);
    if (seen?.body.source !== undefined) names.sources.add(seen.body.source);
    if (depth === 0 || ancestors.length >= limit) continue;
    const fate = isGone(store, seq) ? "forgotten" : "lost";
    const gone = {
      status: isWholeOwner ? fate : "unavailable",
      derivedFrom: parents.map((parent) => parent.id),
    } as const;
    ancestors.push({ ...(seen ? traced(context, seen) : { id: store.catalog.idOf(seq), ...gone }), depth });
  }
  if (isWholeOwner) {
    // These include what came through ancestors that have since been forgotten.
    const nameOf = (party: string) => partyById(store, party)?.name ?? [];
    for (const name of subjectsOf(store, [record]).flatMap(nameOf)) names.subjects.add(name);
    for (const name of sourcesOf(store, [record]).flatMap(nameOf)) names.sources.add(name);
  }

  const others = [...withVersions(context, [record.seq])].filter((seq) => seq !== record.seq).sort((a, b) => a - b);
  const versions = loadVisible(context, others);
  const own = traced(context, record);
  return {
    ...own,
    text: record.body.text,
    subjects: [...names.subjects],
    sources: [...names.sources],
    ancestors,
    ancestorCount: depths.size - 1,
    versions: versions.slice(Math.max(0, versions.length - limit)).map((version) => traced(context, version)),
    receipt: { seq: record.seq, day: store.log.entry(record.seq).day, leaf: leafHash(store.log.text(record.seq)) },
    anchors: anchorsCovering(store)(record.seq).map(({ network, size, day, transaction, block_time }) =>
      withoutUndefined({
        network,
        size,
        day,
        transaction: transaction ?? undefined,
        blockTime: block_time ?? undefined,
      }),
    ),
    tree: drawTree(own, ancestors, depths.size - 1),
  };
}
