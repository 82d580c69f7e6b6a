// The `*.tsr` files of a folder. Each is over the checkpoint of a bundle there, which is how a reader finds its message.
import { existsSync, readdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { removeLeftovers, writeDurably } from "../../base/durable-file.js";
import { readStart } from "../../base/small-file.js";
import { LIMITS } from "../../verify/core/limits.js";
import type { AnchoredLog } from "../../verify/log/log.js";
import { anchorFinder, isTimestampName } from "../../verify/log/timestamps.js";
import { filesIn } from "../../verify/ui/command-files.js";
import { digestOf } from "../hash.js";
import type { Journal, Timestamp } from "../journal.js";

const OUR_NAME = /^\d{10}-[0-9a-f]{16}\.tsr$/;

/** The sizes of the folder's bundles, and the files that belong beside them. */
function belongingIn(journal: Journal, folder: string) {
  const sizes = new Set(journal.trips(folder).flatMap(({ state, size }) => (state === "anchored" ? size : [])));
  const files = journal.timestamps().flatMap(({ size, token }) => {
    if (!sizes.has(size)) return [];
    const bytes = Buffer.from(token, "base64");
    return { path: join(folder, `${String(size).padStart(10, "0")}-${digestOf(bytes).slice(0, 16)}.tsr`), bytes };
  });
  return { sizes, files };
}

const isChanged = ({ path, bytes }: { path: string; bytes: Buffer }) =>
  existsSync(path) && !readStart(path, bytes.length + 1).equals(bytes);

export const countChangedIn = (journal: Journal, folder: string): number =>
  belongingIn(journal, folder).files.filter(isChanged).length;

/** Call after a run there. A token whose bundle is gone is set aside, since readers would fail the folder for it. */
export function leaveBesideBundles(journal: Journal, folder: string): void {
  const { sizes, files } = belongingIn(journal, folder);
  if (sizes.size === 0) return;
  const due = files.filter((file) => !existsSync(file.path) || isChanged(file));
  if (due.length > 0) removeLeftovers(folder, (name) => OUR_NAME.test(name));
  for (const { path, bytes } of due) writeDurably(path, bytes, { mode: 0o644 });
  const orphans = readdirSync(folder).filter((name) => OUR_NAME.test(name) && !sizes.has(Number(name.slice(0, 10))));
  for (const name of orphans) renameSync(join(folder, name), join(folder, `${name}.unmatched`));
}

/** For a recovery: the sound tokens over the folder's anchors. Any other is passed over, and must not stop it. */
export async function timestampsIn(folder: string, origin: string, log: AnchoredLog): Promise<Timestamp[]> {
  const files = filesIn(folder, isTimestampName).filter(({ size }) => size <= LIMITS.tokenBytes);
  if (files.length === 0) return [];
  const { foundTimestamp } = await import("./tokens.js");
  const anchorOf = anchorFinder(origin, log);
  const found: (Timestamp | undefined)[] = [];
  for (const file of files.slice(0, LIMITS.tokens)) {
    const reply = await file.read().catch(() => undefined);
    found.push(reply && (await foundTimestamp(reply, origin, anchorOf)));
  }
  return found.filter((one) => one !== undefined);
}
