import type { Command } from "commander";
import type { Attribution } from "../../audit/attribution.js";
import type { Provenance } from "../../audit/provenance.js";
import { addOperation } from "../operation-command.js";
import { count, oneLine } from "../output.js";
import { addSourceKeyCommands } from "./source-keys.js";

function describeProvenance({ tree, subjects, sources, versions, receipt, anchors }: Provenance): string {
  const places = anchors.map(({ network, day, blockTime }) => `${network}, ${blockTime ?? day}`);
  const facts = [
    subjects.length > 0 && `About: ${subjects.join(", ")}`,
    sources.length > 0 && `Sources: ${sources.join(", ")}`,
    ...versions.map(({ id, status, text }) => `Other version: ${id}  [${status}]  ${text}`),
    `Receipt: entry ${receipt.seq}, ${receipt.day}`,
    `Anchored: ${places.join("; ") || "not yet"}`,
  ];
  return [tree, "", ...facts.filter((fact) => fact !== false).map(oneLine)].join("\n");
}

function describeAttribution({ ok, records, attested, problems }: Attribution): string {
  if (ok)
    return `Checked ${count(records, "record")}, ${attested} attested. Each has the source and lineage that its receipt fixed.`;
  const named = problems.map(({ id = "the log", code, message }) => `  ${id}  ${code}: ${message}`);
  return [`FAILED: ${count(problems.length, "problem")}.`, ...named].join("\n");
}

export function addProvenanceCommands(program: Command): void {
  addOperation(program, "provenance", { args: ["id"], describe: describeProvenance });
  addOperation(program, "check_attribution", { describe: describeAttribution, failed: ({ ok }) => !ok });
  addSourceKeyCommands(program);
}
