// The options with which a destination was last given, made again from the journal.
import { badInput, MemsealError } from "../../base/error.js";
import type { Journal, PlaceNote, PlaceSettings } from "../journal.js";
import type { AnchorOptions } from "../options.js";
import { isAnchor, isAt, modeShownBy, tripsAt } from "../places.js";
import { networkOptionsOf } from "../settings.js";

export const noDestination = () =>
  badInput(
    (option) => `This store remembers no destination. Anchor once with ${option("to")} or ${option("network")}.`,
    "no_destination",
  );

/** Release 1 kept no settings. A folder needs none but its mode, which its anchors show. */
export function settingsAt(journal: Journal, note: PlaceNote): PlaceSettings | undefined {
  if (note.settings || note.kind !== "folder") return note.settings;
  const anchors = tripsAt(journal.trips(), note).filter(isAnchor);
  const publish = modeShownBy(anchors);
  return publish && { publish, witnesses: anchors.at(-1)?.witnesses ?? [] };
}

/** As `KEY@URL`. */
export function witnessNamed(journal: Journal, name: string): string {
  const { witness } = journal.notes().find(isAt({ kind: "witness", place: name })) ?? {};
  if (witness?.url) return `${witness.key}@${witness.url}`;
  const cure = witness
    ? "was not kept, since its path may hold a secret. Put it in a file, and name the witness once as KEY@file:PATH"
    : "is not known. Name the witness once as KEY@URL";
  throw new MemsealError("settings_missing", `The URL of witness ${name} ${cure}.`);
}

export const settingsUnknown = ({ kind, place }: PlaceNote) =>
  new MemsealError(
    "settings_missing",
    (option) =>
      `Its settings are not known. Anchor there once with ${option(kind === "folder" ? "to" : "network", place)}, and they are remembered.`,
  );

/** For a folder or a network. */
export function optionsAt(journal: Journal, note: PlaceNote): AnchorOptions {
  const settings = settingsAt(journal, note);
  const { kind, place } = note;
  if (!settings || kind === "tiles" || kind === "witness" || kind === "tsa") throw settingsUnknown(note);
  const isGivenUp = (name: string) => journal.notes().find(isAt({ kind: "witness", place: name }))?.isReset;
  const witnesses = settings.witnesses.filter((name) => !isGivenUp(name)).map((name) => witnessNamed(journal, name));
  const where = kind === "folder" ? { to: place } : { network: kind, ...networkOptionsOf(settings) };
  return { ...where, publish: settings.publish, maxBundleBytes: settings.maxBundleBytes, witnesses };
}
