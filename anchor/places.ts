// The destinations that a store remembers. Backups carry the list, so that a recovery knows where to look.
import {
  isHeartbeat,
  isOpen,
  type Journal,
  leastOf,
  type Manifest,
  type Place,
  type PlaceNote,
  type PublishMode,
  type Trip,
} from "./journal.js";

export type PlaceAddress = Pick<PlaceNote, "kind" | "place">;

/** A network goes by its name, so that one which was reset takes the place of what it was. */
export const addressOf = ({ network, destination }: Place): PlaceAddress => ({
  kind: network,
  place: network === "folder" ? destination : network,
});

export const isAt = (one: PlaceAddress) => (other: PlaceAddress) =>
  one.kind === other.kind && one.place === other.place;
export const isOnDisk = ({ kind }: PlaceAddress) => kind === "folder" || kind === "tiles";
/** A witness or a time-stamping authority only signs, and holds nothing that could be read back. */
export const holdsLog = ({ kind }: PlaceAddress) => kind !== "witness" && kind !== "tsa";

/** In a folder. The digest keeps two copies of a store from writing over each other, which would hide their fork. */
export const fileNameOf = ({ size, digest }: Manifest) =>
  `${String(size).padStart(10, "0")}-${digest.slice(0, 16)}.json`;
export const OUR_BUNDLE_NAME = /^\d{10}-[0-9a-f]{16}\.json$/;

/** A memo outlasts its bundle, and a folder's file is all that there was. */
export const isAnchor = ({ state, transaction }: Trip) =>
  state === "anchored" || (state === "lost" && transaction !== undefined);

/** Every place that the store has published to, and that has not been reset since. */
export function rememberedPlaces(journal: Pick<Journal, "notes" | "trips">): PlaceNote[] {
  const places = journal.notes();
  for (const trip of journal.trips().filter(isAnchor)) {
    const address = addressOf(trip);
    const known = places.find(isAt(address));
    if (known) known.size = Math.max(known.size, trip.size);
    else places.push({ ...address, size: trip.size });
  }
  return places.filter(({ size, isReset }) => size > 0 && !isReset);
}

export const tripsAt = (trips: Trip[], address: PlaceAddress) => trips.filter((trip) => isAt(address)(addressOf(trip)));

/** The remembered places, and those whose first bundle is on its way. */
export function destinationsOf(journal: Pick<Journal, "notes" | "trips">): PlaceNote[] {
  const remembered = rememberedPlaces(journal);
  const onTheirWay = journal.trips().filter((trip) => isOpen(trip) && trip.state !== "prepared");
  const isBegun = (note: PlaceNote) => !note.isReset && tripsAt(onTheirWay, note).length > 0;
  return [...remembered, ...journal.notes().filter((note) => isBegun(note) && !remembered.some(isAt(note)))];
}

/** No more than the mode of the last run that made these anchors. A repair may reveal more, and takes the log no further. */
export function modeShownBy(anchors: Manifest[]): PublishMode | undefined {
  // A heartbeat is the same in every mode.
  const newest = anchors.findLast((anchor) => !isHeartbeat(anchor));
  const furthest = anchors.findLast(({ size, previousSize }) => size > previousSize);
  return newest && furthest && leastOf(newest.publish, furthest.publish);
}

/** For a recovery. Any part of a URL may be a credential, its host too. So only a localnet's hosts and ports are kept. */
export function urlsToKeep(given: {
  network: string;
  rpc?: string | string[];
  gateway?: string | string[];
}): PlaceNote["urls"] {
  const originsOf = (urls: string | string[] = []) => [urls].flat().map((url) => new URL(url).origin);
  const [rpc, gateway] = [originsOf(given.rpc), originsOf(given.gateway)];
  if (given.network === "localnet") return { rpc, gateway };
  return rpc.length + gateway.length === 0 ? "default" : undefined;
}
