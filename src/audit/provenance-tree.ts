import type { Traced } from "./provenance.js";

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
