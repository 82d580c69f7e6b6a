// What `doctor` finds of the destinations.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { FORK_CURE } from "../../anchor/errors.js";
import type { PlaceNote, Trip } from "../../anchor/journal.js";
import { addressOf, holdsLog, isAnchor, isAt, rememberedPlaces } from "../../anchor/places.js";
import type { Reader } from "../store/reader.js";
import { type Check, countedEntries, type Finding, note, ok, warning } from "./finding.js";

type Trouble = Required<Pick<Finding, "message" | "mend">>;

function commandFor({ kind, place }: PlaceNote): string {
  if (kind === "witness") return "`memseal l3 --witness KEY@URL`";
  if (kind === "tiles") return `\`memseal l3 tiles ${place}\``;
  return `\`memseal l3 ${kind === "folder" ? "--to" : "--network"} ${place}\``;
}

function filesOf({ kind }: PlaceNote, anchors: Trip[]): string[] {
  if (kind === "tiles") return ["checkpoint"];
  return kind === "folder" ? anchors.flatMap(({ location }) => location ?? []) : [];
}

function troubleAt(store: Reader, note: PlaceNote, anchors: Trip[]): Trouble | undefined {
  const { place, size, isUnread } = note;
  const files = filesOf(note, anchors);
  const missing = files.filter((name) => !existsSync(join(place, name))).length;
  const behind = holdsLog(note) ? store.size - size : 0;
  const faults = [
    isUnread && "has not been read since the store was recovered",
    missing > 0 && (missing === files.length ? "is missing or empty" : `has lost ${missing} of its bundles`),
    behind > 0 && `lacks the newest ${countedEntries(behind)}, which could be rolled back with no trace there`,
  ].filter(Boolean);
  if (faults.length === 0) return undefined;
  const mend = `Run ${commandFor(note)} or, if it is gone for good, \`memseal l3 reset ${place}\`.`;
  return { message: `${place} ${faults.join(", and ")}.`, mend };
}

export const anchors: Check = ({ store }) => {
  const journal = store.outside.journal;
  const [places, trips] = [rememberedPlaces(journal), journal.trips().filter(isAnchor)];
  const fork = places.find(({ isForked }) => isForked);
  if (fork) {
    return warning(
      `${fork.place} holds a history that this log does not extend, so nothing can be published.`,
      FORK_CURE,
    );
  }
  const anchorsAt = (note: PlaceNote) => trips.filter((trip) => isAt(note)(addressOf(trip)));
  const troubles = places.flatMap((note) => troubleAt(store, note, anchorsAt(note)) ?? []);
  if (troubles.length > 0) {
    const all = (part: keyof Trouble) => troubles.map((trouble) => trouble[part]).join(" ");
    return warning(all("message"), all("mend"));
  }
  if (places.every((note) => note.kind === "tiles" || !holdsLog(note))) {
    const message = `The log's ${countedEntries(store.size)} ${store.size === 1 ? "is" : "are"} unanchored, so a rollback would leave no outside trace.`;
    return note(message, "Run `memseal l3`, with --to DIR or --network.");
  }
  const lastBackup = store.catalog.lastEvent("backup") ?? Infinity;
  const unnamed = places.filter((note) => (anchorsAt(note)[0]?.size ?? 0) > lastBackup).map(({ place }) => place);
  if (unnamed.length === 0) return ok("Every entry is anchored.");
  const gap = `The last backup does not name ${unnamed.join(" or ")}, so a recovery would not look there.`;
  return note(`Every entry is anchored. ${gap}`, "Back up again.");
};
