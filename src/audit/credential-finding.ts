// What `doctor` finds of anchoring credentials.
import { isoTime } from "../ledger/entry.js";
import type { Body } from "../store/bodies.js";
import type { RecoveryBody } from "../store/lost.js";
import { type Check, counted, note, ok } from "./finding.js";

export const credential: Check = ({ store }) => {
  const { catalog } = store;
  // Those of a log that this one continues were for other keys.
  const began =
    catalog.events("recovery").findLast((seq) => store.bodies.open<Body & RecoveryBody>(seq)?.body.as_new) ?? 0;
  const made = catalog.events("credential").filter((seq) => seq > began);
  const newest = made.at(-1);
  if (newest === undefined) return ok("No anchoring credential has been made.");
  const day = isoTime(catalog.timeOf(newest)).slice(0, 10);
  return note(
    `${counted(made.length, "anchoring credential")} can sign as the store, the newest made on ${day}. None reads it.`,
    "If one is stolen, run `memseal succeed` with the successor key.",
  );
};
