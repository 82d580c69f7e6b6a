// The store as anchoring sees it. Each call is its own short transaction, so a slow network holds up no purge.
import type { Journal } from "../../anchor/journal.js";
import type { LogSource } from "../../anchor/source.js";
import { dayOf } from "../ledger/entry.js";
import { custodyOf } from "./parts.js";
import type { Store } from "./store.js";

const fromBase64 = (hash: string) => Buffer.from(hash, "base64");

export const logSourceOf = (store: Store): LogSource => ({
  verifierKey: store.verifierKey,
  today: () => store.read((reader) => dayOf(reader.now())),
  clock: () => store.clock(),
  beganAt: () => store.read(({ catalog }) => catalog.timeOf(0)),
  size: () => store.read(({ size }) => size),
  latestCheckpoint: () => store.read(({ log }) => log.checkpoint()),
  checkpointAt: (size) => store.read(({ log }) => log.checkpoint(size)),
  rootAt: (size) => store.read(({ log }) => Buffer.from(log.root(size), "hex")),
  consistencyProof: (from, to) => store.read(({ log }) => log.consistencyProof(from, to).map(fromBase64)),
  inclusionProof: (seq, size) => store.read(({ log }) => log.inclusionProof(seq, size).map(fromBase64)),
  entries: (from, to) => store.read(({ log }) => [...log.texts(from, to)]),
  seqOf: (id) => store.read(({ catalog }) => catalog.seqOf(id)),
  publishableBodies: () => store.read(({ catalog }) => catalog.publishable()),
  body: (seq) => store.read(({ bodies }) => bodies.sealed(seq)?.data),
  signBundle: (statement) => custodyOf(store).signBundle(statement),
  signWithAnchorKey: (message) => custodyOf(store).anchorKey.sign(message),
});

export function journalOf(store: Store): Journal {
  const notes = () => store.read(({ outside }) => outside.journal.notes());
  return {
    // No epoch begins under this lease, so no read of the run has to wait for a key.
    exclusively: (work) => store.leases.exclusively("l3", () => store.followKeys()?.then(work) ?? work()),
    trips: (destination) => store.read(({ outside }) => outside.journal.trips(destination)),
    bodiesOf: (trip) => store.read(({ outside }) => outside.journal.bodiesOf(trip)),
    parcelOf: (trip) => store.read(({ outside }) => outside.journal.parcelOf(trip)),
    wasRecovered: () => store.read(({ outside }) => outside.journal.wasRecovered()),
    notes,
    begin: (trip, bodies, bundle) =>
      store.write(({ outside, catalog }) =>
        bodies.every((seq) => catalog.hasBody(seq))
          ? outside.journal.adopt({ ...trip, state: "prepared" }, bodies, { bundle })
          : undefined,
      ),
    adopt: (trip, bodies) => store.write(({ outside }) => void outside.journal.adopt(trip, bodies)),
    advance: (trip, progress, parcel) => store.write(({ outside }) => outside.journal.advance(trip, progress, parcel)),
    withdraw: (trip) => store.write(({ outside }) => outside.journal.withdraw(trip)),
    async note(note) {
      // A run with nothing new needs no write, and so works on a store that can only be read.
      if (notes().some((known) => JSON.stringify(known) === JSON.stringify(note))) return;
      await store.write(({ outside }) => outside.journal.note(note));
    },
  };
}
