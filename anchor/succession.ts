// Takes a log's succession statements to where verifiers look for them: docs/formats.md, "Succession".
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { attempt } from "../base/attempt.js";
import { writeDurably } from "../base/durable-file.js";
import { MemsealError } from "../base/error.js";
import { readStart } from "../base/small-file.js";
import { BESIDE_TILES } from "../verify/succession/files.js";
import { digestOf } from "./hash.js";
import type { Announcement, Retirement } from "./journal.js";
import { OUR_BUNDLE_NAME } from "./places.js";

export function storeSucceeded({ path, verifierKey, isDone }: Retirement): MemsealError {
  const message = isDone
    ? `This store has been succeeded by ${path}, whose verifier key is ${verifierKey}. Write and anchor there.`
    : `This store is being succeeded by ${path}, and takes no write. If that was cut short, run \`memseal succeed\` again.`;
  return new MemsealError("store_succeeded", message);
}

/** One that has since been endorsed is the start of its endorsed form, and is left out. */
export const statementsToPublish = (announcements: Announcement[]): string[] =>
  announcements
    .map(({ statement }) => statement)
    .filter((statement, _, all) => !all.some((other) => other.startsWith(`${statement};`)));

function writeUnlessThere(path: string, statements: string[]): void {
  const text = statements.map((statement) => `${statement}\n`).join("");
  if (existsSync(path) && readStart(path, text.length + 1).toString() === text) return;
  writeDurably(path, text, { mode: 0o644 });
}

/** A file is named by its digest, so that two successions never write over each other, which would hide their rivalry. */
export function leaveInFolder(folder: string, statements: string[]): void {
  for (const statement of statements) {
    writeUnlessThere(join(folder, `${digestOf(Buffer.from(statement)).slice(0, 16)}.succession`), [statement]);
  }
}

/** Tiles are read by URL, with no listing, so their one file has a fixed name. */
export function leaveBesideTiles(folder: string, statements: string[]): void {
  if (statements.length > 0) writeUnlessThere(join(folder, BESIDE_TILES), statements);
}

/** Leaves each succession in the folders of the log that it ends, and returns those that it could not reach. */
export function leaveInFormerFolders(announcements: Announcement[]): string[] {
  const statements = statementsToPublish(announcements);
  function leave(folder: string): boolean {
    const names = readdirSync(folder);
    if (names.includes("tile")) leaveBesideTiles(folder, statements);
    const hasBundles = names.some((name) => OUR_BUNDLE_NAME.test(name));
    if (hasBundles) leaveInFolder(folder, statements);
    // One with neither may be a bare mount point.
    return hasBundles || names.includes("tile");
  }
  // Without the successor key it may be a trial of a backup, beside a log that lives on.
  const isEndorsed = ({ statement }: Announcement) =>
    statements.some((one) => one.startsWith(statement) && one.includes(";endorsed="));
  const folders = new Set(announcements.filter(isEndorsed).flatMap(({ folders }) => folders));
  return [...folders].filter((folder) => !attempt(() => leave(folder)));
}
