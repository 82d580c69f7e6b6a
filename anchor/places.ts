// The destinations that a store remembers. Backups carry the list, so that a recovery knows where to look.
import type { Journal, Place, PlaceNote, Trip } from "./journal.js";

export type PlaceAddress = Pick<PlaceNote, "kind" | "place">;

/** A network goes by its name, so that one which was reset takes the place of what it was. */
export const addressOf = ({ network, destination }: Place): PlaceAddress => ({
  kind: network,
  place: network === "folder" ? destination : network,
});

export const isAt = (one: PlaceAddress) => (other: PlaceAddress) =>
  one.kind === other.kind && one.place === other.place;
export const isOnDisk = ({ kind }: PlaceAddress) => kind === "folder" || kind === "tiles";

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

/** Any part of a URL may be a credential, its host too. So only a localnet's hosts and ports are kept. */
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
