import type { Command } from "commander";
import { expandPath } from "../../../base/paths.js";
import type { AppliedLinks, MaintenanceReport } from "../../notes/index.js";
import { repeated } from "../flags.js";
import { count, oneLine, show } from "../output.js";
import { addMcpOptions, serveMcp } from "../serving.js";

const section = (title: string, lines: string[]) =>
  lines.length > 0 ? ["", `${title} (${lines.length})`, ...lines.map((line) => `  ${oneLine(line)}`)] : [];
const skippedLines = (skipped: AppliedLinks["skipped"]) => skipped.map(({ path, reason }) => `${path}: ${reason}`);

function describeReport(report: MaintenanceReport): string {
  const { notes, connectedShare, deadLinks, deadHeadings, orphans, stale, duplicates, skipped, warnings } = report;
  const findings = Object.entries({
    "Dead links": deadLinks.map(({ path, line, target }) => `${path}:${line}  ${target}`),
    "Missing headings": deadHeadings.map(({ path, line, target, heading }) => `${path}:${line}  ${target}#${heading}`),
    Orphans: orphans.map(({ path, suggestions }) =>
      suggestions.length > 0 ? `${path}  (like ${suggestions.map((each) => each.path).join(", ")})` : path,
    ),
    Stale: stale.map(({ path, date, ageDays }) => `${path}  ${date}, ${count(ageDays, "day")} ago`),
    "Near-duplicates": duplicates.map(({ paths }) => paths.join(", ")),
    "Not read": skippedLines(skipped),
    Warnings: warnings.map(({ path, warning }) => `${path}: ${warning}`),
  }).flatMap(([title, lines]) => section(title, lines));
  const summary = `${count(notes, "note")}, ${Math.round(connectedShare * 100)}% of them in the largest linked group.`;
  return [notes > 0 ? summary : "No Markdown notes were read.", ...findings].join("\n");
}

function describeLinks({ dryRun, changed, skipped }: AppliedLinks): string {
  const notes = count(changed.length, "note");
  const summary = dryRun ? `Would change ${notes}. Add --apply to write them.` : `Changed ${notes}.`;
  const links = changed.map(({ path, links }) => `${path}  ${links.join(" ") || "(block removed)"}`);
  const sections = [...section("Links", links), ...section("Left alone", skippedLines(skipped))];
  return [changed.length > 0 ? summary : "Nothing to change.", ...sections].join("\n");
}

async function open(dir: string) {
  const { openNotes } = await import("../../notes/index.js");
  // An empty argument, as from an unset variable, must not become the current folder.
  return openNotes(dir && expandPath(dir));
}

export function addNotesCommands(program: Command): void {
  const notes = program.command("notes").description("Look after a folder of Markdown notes; no store is used");
  const over = (name: string, summary: string) =>
    notes.command(name).description(summary).argument("<dir>", "the folder of notes");

  over("report", "List dead links, orphans, stale notes and near-duplicates")
    .option("--stale-days <number>", "the age past which a note is stale (default: 120)", (days) =>
      Number(days || Number.NaN),
    )
    .action(async (dir: string, { staleDays }, command: Command) => {
      show(command, await (await open(dir)).maintenanceReport({ staleDays }), describeReport);
    });

  over("link", "Give each orphan a marked block of links to similar notes")
    .option("--apply", "write the files; without it, only show what would change")
    .option("--note <name>", "only this note (repeat it for more)", repeated)
    .action(async (dir: string, { apply, note }, command: Command) => {
      show(command, await (await open(dir)).applyLinks({ notes: note, dryRun: !apply }), describeLinks);
    });

  addMcpOptions(over("mcp", "Serve the notes to an MCP client"), 7413)
    .option("--read-only", "refuse to write links")
    .action(async (dir: string, { readOnly }, command: Command) => {
      const { notesToolbox } = await import("../../mcp/notes-tools.js");
      await serveMcp(command, notesToolbox(await open(dir), { readOnly }), ["notes", "mcp", expandPath(dir)]);
    });
}
