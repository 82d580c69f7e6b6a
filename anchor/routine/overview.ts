// Each destination as the journal knows it. Nothing is asked of any.
import type { JournalledLog } from "../fork-guard.js";
import type { Journal, PlaceNote, PublishMode } from "../journal.js";
import { destinationsOf, holdsLog, isAnchor, isOnDisk, type PlaceAddress, tripsAt } from "../places.js";
import { statusOf } from "../status.js";
import { type Spent, spentOn } from "./costs.js";
import { settingsAt } from "./remembered.js";

export interface DestinationStatus extends PlaceAddress {
  /** How many entries it anchors, and how many more the log has. */
  size: number;
  behind: number;
  /** The mode in which `all` publishes there, if it is known. */
  publish?: PublishMode;
  /** In a folder or on a network: how many anchors, and the block time or day of the newest. */
  anchors?: number;
  anchoredAt?: string;
  /** On a network. */
  spent?: Spent;
  /** It was seen to hold a history that the log does not extend. */
  forked?: true;
}

export function describePlace(journal: Journal, note: PlaceNote, logSize: number): DestinationStatus {
  const { kind, place, size, isForked: forked } = note;
  const common = { kind, place, size, behind: Math.max(0, logSize - size), forked };
  if (kind === "tiles" || !holdsLog(note)) return common;
  const trips = tripsAt(journal.trips(), note);
  const anchors = trips.filter(isAnchor).map(statusOf);
  const newest = anchors.at(-1);
  return {
    ...common,
    publish: settingsAt(journal, note)?.publish,
    anchors: anchors.length,
    anchoredAt: newest?.blockTime ?? newest?.createdAt,
    spent: isOnDisk(note) ? undefined : spentOn(trips),
  };
}

export const destinations = ({ journal, source }: JournalledLog): DestinationStatus[] =>
  destinationsOf(journal).map((note) => describePlace(journal, note, source.size()));
