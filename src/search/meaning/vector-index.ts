import type { Reader } from "../../store/reader.js";
import type { SegmentInfo } from "../../store/segments.js";
import type { Writer } from "../../store/writer.js";
import type { Haystack } from "../haystack.js";
import type { Similarities } from "../relevance.js";
import { type IndexProblem, parsed } from "../segment-chain.js";
import { type Embedded, signProducts, VectorBlock } from "./vector-block.js";

/** Vectors are comparable only within one model and dimension. */
export interface Space {
  model: string;
  dimension: number;
}

const BLOCK_VECTORS = 2048;
/** Past `atLeast` vectors, all are estimated from their signs and only the closest are compared in full. */
const COMPARED = { atLeast: 4000, share: 0.04 };
const SAMPLE = 4096;

const isIn = (block: VectorBlock | undefined, { model, dimension }: Space): block is VectorBlock =>
  block?.model === model && block.dimension === dimension;

/** All that opening a segment proves. */
const nameOf = ({ catalog }: Reader, { stamp, first, last }: SegmentInfo) =>
  `${stamp} ${first} ${last} ${catalog.fingerprint(last)}`;

/** The records' vectors, in sealed segments like the terms. */
export class VectorIndex {
  /** By `nameOf`, so none can go stale. Undefined for a segment that does not open. */
  private readonly opened = new Map<string, VectorBlock | undefined>();

  constructor(private readonly blockSize = BLOCK_VECTORS) {}

  /** The records that have a vector in this space, among those from `fromSeq` to `toSeq`. */
  covered(store: Reader, space: Space, fromSeq = 0, toSeq = Infinity): Set<number> {
    const seqs = new Set<number>();
    for (const block of this.blocks(store, space, (first, last) => last >= fromSeq && first <= toSeq)) {
      for (const seq of block.seqs) if (seq >= fromSeq && seq <= toSeq) seqs.add(seq);
    }
    return seqs;
  }

  /** Keeps no vector of a record that was forgotten while it was being embedded. `items` are in log order. */
  add(store: Writer, space: Space, items: readonly Embedded[]): number {
    const covered = this.covered(store, space, items[0]?.seq, items.at(-1)?.seq);
    const fresh = items.filter(({ seq }) => !covered.has(seq) && this.lives(store, seq));
    for (let start = 0; start < fresh.length; start += this.blockSize) {
      let run = fresh.slice(start, start + this.blockSize);
      // Joining the newest blocks while they are no larger rewrites each vector only a few times in all.
      for (const info of this.list(store).sort((a, b) => b.id - a.id)) {
        const block = this.open(store, info);
        if (!isIn(block, space) || block.seqs.length > run.length) break;
        if (block.seqs.length + run.length > this.blockSize) break;
        run = [...block.items(), ...run].sort((a, b) => a.seq - b.seq);
        store.outside.vectors.drop(info.id);
      }
      const { seqs, bytes } = VectorBlock.build(space.model, run);
      store.outside.vectors.add(seqs[0] as number, seqs[seqs.length - 1] as number, bytes);
    }
    return fresh.length;
  }

  remove(store: Writer, seqs: readonly number[]): void {
    const gone = new Set(seqs);
    for (const info of this.list(store)) {
      if (seqs.some((seq) => seq >= info.first && seq <= info.last)) this.keep(store, info, (seq) => !gone.has(seq));
    }
    this.list(store);
  }

  /** Drops what `check` finds fault with. */
  repair(store: Writer): void {
    this.opened.clear();
    for (const info of this.list(store)) {
      this.keep(store, info, (seq) => this.lives(store, seq));
      // A process that never searches by meaning should not hold every vector.
      this.opened.clear();
    }
  }

  dropOutside(store: Writer, space: Space): void {
    for (const info of this.list(store)) if (!isIn(this.open(store, info), space)) store.outside.vectors.drop(info.id);
  }

  check(store: Reader): IndexProblem[] {
    return this.list(store).flatMap((info) => {
      const name = `The vectors of entries ${info.first} to ${info.last}`;
      const block = this.read(store, info);
      if (!block) return [{ code: "index_damaged", message: `${name} do not open. Run "memseal reindex".` }];
      if (block.seqs.every((seq) => this.lives(store, seq))) return [];
      return [{ code: "index_mismatch", message: `${name} include a forgotten record's. Run "memseal reindex".` }];
    });
  }

  /** `query` has unit length. */
  similarities(store: Reader, model: string, query: Float32Array, { member, count }: Haystack): Similarities {
    const blocks = this.blocks(store, { model, dimension: query.length }, (first, last) =>
      member.subarray(first, last + 1).includes(1),
    );
    const cosines = new Float32Array(member.length).fill(Number.NaN);
    let cutoff = -Infinity;
    const compared = Math.max(COMPARED.atLeast, count * COMPARED.share);
    if (count > compared) {
      const products = signProducts(query);
      for (const block of blocks) block.estimate(query, products, member, cosines);
      cutoff = roughCutoff(cosines, compared);
    }
    for (const block of blocks) block.compare(query, member, cutoff, cosines);
    return cosines;
  }

  private lives(store: Reader, seq: number): boolean {
    return (store.catalog.status(seq) ?? "forgotten") !== "forgotten";
  }

  /** A block that does not open may hold anything, so it goes whole. */
  private keep(store: Writer, info: SegmentInfo, keeps: (seq: number) => boolean): void {
    const block = this.open(store, info);
    const kept = block?.items().filter(({ seq }) => keeps(seq)) ?? [];
    if (!block || kept.length === 0) store.outside.vectors.drop(info.id);
    else if (kept.length < block.seqs.length) {
      store.outside.vectors.replace(info.id, VectorBlock.build(block.model, kept).bytes);
    }
  }

  /** Also lets go of the blocks that the store no longer has. */
  private list(store: Reader): SegmentInfo[] {
    const infos = store.outside.vectors.list();
    const names = new Set(infos.map((info) => nameOf(store, info)));
    for (const name of this.opened.keys()) if (!names.has(name)) this.opened.delete(name);
    return infos;
  }

  private blocks(store: Reader, space: Space, isWanted: (first: number, last: number) => boolean): VectorBlock[] {
    const reaching = this.list(store).filter(({ first, last }) => isWanted(first, last));
    return reaching.map((info) => this.open(store, info)).filter((block) => isIn(block, space));
  }

  private open(store: Reader, info: SegmentInfo): VectorBlock | undefined {
    const name = nameOf(store, info);
    if (!this.opened.has(name)) this.opened.set(name, this.read(store, info));
    return this.opened.get(name);
  }

  private read(store: Reader, info: SegmentInfo): VectorBlock | undefined {
    return parsed(store.outside.vectors.open(info), (bytes) => new VectorBlock(bytes));
  }
}

export function countKnown(cosines: Similarities): number {
  let known = 0;
  for (let seq = 0; seq < cosines.length; seq++) if (!Number.isNaN(cosines[seq])) known++;
  return known;
}

/** A value that about `wanted` of the cosines reach, judged from an even sample. */
function roughCutoff(cosines: Float32Array, wanted: number): number {
  const step = Math.ceil(countKnown(cosines) / SAMPLE);
  const sample: number[] = [];
  for (let seq = 0, seen = 0; seq < cosines.length; seq++) {
    if (!Number.isNaN(cosines[seq]) && seen++ % step === 0) sample.push(cosines[seq] as number);
  }
  return new Float32Array(sample).sort().at(-Math.ceil(wanted / step)) ?? -Infinity;
}
