import type { LogSource } from "../../anchor/source.js";
import { dayOf } from "../ledger/entry.js";
import { StoreJournal } from "./journal.js";
import { storeDamaged } from "./sqlite/database.js";
import type { Store } from "./store.js";

const fromBase64 = (hash: string) => Buffer.from(hash, "base64");

/** The store as anchoring sees it. Each call is its own short read, so a slow network holds up no purge. */
export function logSourceOf(store: Store): LogSource {
  const { log } = store;
  return {
    verifierKey: store.notes.verifierKey,
    today: () => store.read(() => dayOf(store.now())),
    clock: () => store.options.clock(),
    beganAt: () => store.read(() => log.row(0).at),
    size: () => store.read(() => log.size),
    latestCheckpoint: () => store.read(() => log.checkpoint()),
    checkpointAt: (size) => store.read(() => log.checkpoint(size)),
    rootAt: (size) => store.read(() => Buffer.from(log.root(size), "hex")),
    consistencyProof: (from, to) => store.read(() => log.consistencyProof(from, to).map(fromBase64)),
    inclusionProof: (seq, size) => store.read(() => log.inclusionProof(seq, size).map(fromBase64)),
    entries(from, to) {
      const entries = store.read(() => Array.from(log.rows(from, to), ({ json }) => json));
      if (entries.length < to - from) throw storeDamaged("An entry is missing from the log.", "log_damaged");
      return entries;
    },
    seqOf: (id) => store.read(() => log.seqOf(id)),
    publishableBodies: () => new StoreJournal(store).publishableBodies(),
    body: (seq) => store.read(() => store.bodies.ciphertext(seq)),
    signBundle: (statement) => store.signBundle(statement),
    signWithAnchorKey: (message) => store.anchorKey.sign(message),
  };
}
