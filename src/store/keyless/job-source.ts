// The log as a credential's run sees it. `Log` gives, and signs, only what the stored checkpoint covers.
import type { LogSource } from "../../../anchor/source.js";
import { dayOf } from "../../ledger/entry.js";
import { signedPartOf } from "../anchoring.js";
import { credentialRequired, type KeylessStore } from "./keyless-store.js";

export function jobSourceOf(store: KeylessStore, clock: () => number): LogSource {
  const { log, sql } = store;
  const signers = () => store.signers ?? credentialRequired();
  const startOfDay = (seq: number) => Date.parse(log.entry(seq).day);

  /** There is no catalog to ask. The ids are read as far as they are needed. */
  const seqs = new Map<string, number>();
  let listed = 0;
  function seqOf(id: string): number | undefined {
    const query = "SELECT seq, json ->> 'id' AS id FROM entries WHERE seq >= ? ORDER BY seq";
    for (const row of seqs.has(id) ? [] : sql.paged<{ seq: number; id: string }>(query, listed)) {
      seqs.set(row.id, row.seq);
      listed = row.seq + 1;
      if (row.id === id) break;
    }
    const seq = seqs.get(id);
    return seq !== undefined && log.entry(seq).id === id ? seq : undefined;
  }

  return {
    ...signedPartOf((work) => store.read(() => work(log))),
    verifierKey: store.verifierKey,
    today: () => store.read(() => dayOf(Math.max(clock(), startOfDay(log.nextSeq() - 1)))),
    clock,
    beganAt: () => store.read(() => startOfDay(0)),
    size: () => store.read(() => log.nextSeq()),
    seqOf: (id) => store.read(() => seqOf(id)),
    publishableBodies: () => [],
    body: () => undefined,
    signBundle: (statement) => signers().signBundle(statement),
    signWithAnchorKey: (message) => signers().anchorKey.sign(message),
  };
}
