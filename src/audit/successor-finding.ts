// What `doctor` finds of the successor key.
import type { PlaceNote } from "../../anchor/journal.js";
import { addressOf, holdsLog, isAt, rememberedPlaces } from "../../anchor/places.js";
import { storeSucceeded } from "../../anchor/succession.js";
import { fieldOf } from "../store/keys/statements.js";
import type { Reader } from "../store/reader.js";
import { ownSuccession } from "../store/succession.js";
import { type Check, note, ok, warning } from "./finding.js";

/** Whether every entry up to `seq` is published there. Without those before it, nobody can see that it is the first. */
function hasReceipts(store: Reader, place: PlaceNote, seq: number): boolean {
  if (place.kind === "tiles") return place.size > seq;
  const trips = store.outside.journal.trips().filter((trip) => isAt(place)(addressOf(trip)));
  const anchored = trips.filter(({ state }) => state === "anchored").sort((a, b) => a.first - b.first);
  return anchored.reduce((end, { first, entries }) => (first <= end ? Math.max(end, first + entries) : end), 0) > seq;
}

export const successor: Check = ({ store }) => {
  const retirement = store.outside.journal.retirement();
  if (retirement)
    return warning(storeSucceeded(retirement).message, "Delete this store once the new one is backed up.");
  const seq = store.catalog.lastEvent("successor");
  if (seq === undefined) {
    const own = ownSuccession(store);
    const unendorsed =
      own && !fieldOf(own, "by")
        ? " If the log that this one succeeds had one, also run `memseal succeed --endorse --successor-key FILE`."
        : "";
    return note(
      "There is no successor key, so after a theft nobody could tell your new log from the thief's.",
      `Run \`memseal successor-key --out FILE\`, and keep that file offline.${unendorsed}`,
    );
  }
  const places = rememberedPlaces(store.outside.journal).filter(holdsLog);
  const lacking = places.filter((place) => !hasReceipts(store, place, seq)).map(({ place }) => place);
  if (places.length > 0 && lacking.length === 0) return ok("The commitment to the successor key is anchored.");
  const where = lacking.length > 0 ? ` at ${lacking.join(" or ")}` : "";
  return warning(
    `The commitment to the successor key is not yet anchored as receipts${where}, so a thief could anchor another first.`,
    "Run `memseal l3`, with --publish receipts.",
  );
};
