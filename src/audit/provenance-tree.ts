import type { Status } from "../ledger/entry.js";
import type { Origin } from "../records/model.js";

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
  /** `pinned` says whether `sourceKeys` names this key, and is absent if it names none for the source. */
  attestation?: { key: string; valid: boolean; pinned?: boolean };
  derivedFrom: string[];
}

const MAX_LINES = 100;
const MAX_DEPTH = 16;

/** Quoted, so that a text or name cannot pass for a branch of the tree or for a label. */
const quoted = (text: string) => JSON.stringify(text);

function lineOf({ id, status, text, origin, source, agent, orphan, attestation }: Traced): string {
  const signed = attestation?.valid ? `attested by key ${attestation.key.slice(0, 16)}…` : "ATTESTATION INVALID";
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
export function drawTree(root: Traced, ancestors: Traced[], total: number): string {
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
