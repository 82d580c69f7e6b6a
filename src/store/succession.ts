// What a store logs of its successor keys and successions: docs/formats.md, "Succession".
import { MemsealError } from "../../base/error.js";
import { hashKey } from "../../keys/seal.js";
import type { SuccessorKey } from "../../keys/successor-key.js";
import type { Body } from "./bodies.js";
import { commitmentKey, fieldOf, replacementKey } from "./keys/statements.js";
import type { Reader } from "./reader.js";
import type { Writer } from "./writer.js";

/** The log's own commitments, or those of the logs that it continues. */
type Generation = "successor" | "former_successor";

function eventUnder(store: Reader, generation: Generation, bodyKey: Uint8Array): number | undefined {
  const key = hashKey(bodyKey);
  return store.catalog.events(generation).find((seq) => {
    const entry = store.log.entry(seq);
    return "seal" in entry && entry.seal.key === key;
  });
}

/** Throws unless the first `size` entries of the log `verifierKey` commit to this key, and nothing has replaced it. */
export function requireSuccessor(
  store: Reader,
  key: SuccessorKey,
  { verifierKey, size, generation }: { verifierKey: string; size: number; generation: Generation },
): void {
  const refusal = (why: string) => new MemsealError("wrong_successor_key", `${key.file} ${why}`);
  if (key.verifierKey !== verifierKey) {
    throw refusal(`is the successor key of another log, ${key.verifierKey}. Each log has its own.`);
  }
  if (eventUnder(store, generation, replacementKey(key.publicKey)) !== undefined) {
    throw refusal("has been replaced. Give the key that replaced it.");
  }
  if ((eventUnder(store, generation, commitmentKey(key.publicKey)) ?? size) >= size) {
    throw refusal(`is not committed to in the log's first ${size} entries. Give its successor key, or a newer backup.`);
  }
}

/** A verifier that knows the successor key can open this body, so it holds nothing but its time. */
export const logCommitment = (store: Writer, publicKey: Uint8Array) =>
  store.appendOpenEvent("successor", commitmentKey(publicKey));

/** Only who knows the key can make this mark, so receipts tell the owner's replacement from a thief's event. */
export const logReplaced = (store: Writer, publicKey: Uint8Array) =>
  store.appendOpenEvent("successor", replacementKey(publicKey));

/** The journal has a copy, since anchoring may have no key that opens a body. `folders` are the old log's. */
export function logStatement(store: Writer, statement: string, folders: string[] = []): void {
  store.appendEvent("succession", { statement });
  store.outside.journal.announce({ statement, folders });
}

/** Oldest first, with those of the logs that this one continues. */
export const loggedStatements = (store: Reader): string[] =>
  store.catalog
    .events("succession")
    .flatMap((seq) => store.bodies.open<Body & { statement: string }>(seq)?.body.statement ?? []);

/** The statement that names this log as a successor, endorsed if it has been. */
export const ownSuccession = (store: Reader): string | undefined =>
  loggedStatements(store).findLast((statement) => fieldOf(statement, "new") === store.verifierKey);
