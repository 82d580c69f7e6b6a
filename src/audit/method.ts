// How a report or certificate words what an erasure has shut, what it has not, and what will.
import { entryOf } from "../../base/maps.js";
import { dayOf } from "../ledger/entry.js";
import type { Shutting } from "../store/keys/shut.js";

export const METHOD =
  "Each record and each name is encrypted under its own AES-256-GCM key. An erasure overwrites those keys in place, " +
  "deletes the ciphertext, rewrites the search index without them, and replaces every key that protected them.";

const WILL_SHUT = {
  keyring: "the keyring could not be replaced, and opens them until it is",
  shred: "the key provider still has their key, until a shred destroys it",
  rotation: "they open with the keyring until its master key changes, as it does with the next erasure",
  removal: "a keyring file that the store no longer uses opens them, until it is deleted",
};

function named(requests: number[]): string {
  const [first, last] = [requests[0], requests.at(-1)];
  return first === last ? `the request at entry ${first}` : `the requests at entries ${first} to ${last}`;
}

function outcomeOf(request: number, { before, waitsFor, shreddedAt, hadKeyringFile }: Shutting): string {
  if (request >= before) return `not shut: ${WILL_SHUT[waitsFor]}`;
  const shredded = shreddedAt(request);
  if (shredded === undefined) {
    return "shut to the keyring in use, but not to an older copy of the keyring, which opens later copies too";
  }
  const shut = `shut since ${dayOf(shredded)}, when the key provider's last key to them was gone`;
  return hadKeyringFile(request) ? `${shut}, but not to a keyring file or key part made without the provider` : shut;
}

/** `requests` are `seq`s, in order. */
export function methodOf(shutting: Shutting, requests: number[]): string {
  const byOutcome = new Map<string, number[]>();
  for (const request of requests) entryOf(byOutcome, outcomeOf(request, shutting), () => []).push(request);
  const outcomes = [...byOutcome].map(([is, seqs]) => `For ${named(seqs)}, earlier copies of the database are ${is}.`);
  return [METHOD, ...outcomes].join(" ");
}
