import { getHeapStatistics } from "node:v8";
import { badInput } from "../../base/error.js";
import { entryOf } from "../../base/maps.js";
import type { ImportLink } from "../records/transfer/import-draft.js";
import type { FileRecord } from "./formats/row.js";

/** One end of a link: a record's number in the file, or an id that the file uses. */
type End = number | string;

export interface Edge {
  kind: "parent" | "supersedes";
  /** The child or the newer version, which has to be written after `to`. */
  from: End;
  to: End;
  line: number;
}

/** About how many bytes of heap are taken, beside ids, by a link and by a record that has any. */
const BYTES = { link: 200, record: 700 };

/** The links of one file. The log links only backwards, so records are put in an order in which every link does. */
export class FileLinks {
  private edges: Edge[] = [];
  private readonly numbers = new Map<string, number | undefined>();
  private readonly outgoing = new Map<number, Edge[]>();
  private readonly targets = new Set<number>();
  private room = getHeapStatistics().heap_size_limit / 2;

  get any(): boolean {
    return this.edges.length > 0;
  }

  add(edge: Edge): void {
    const isOfAnother = edge.from !== this.edges.at(-1)?.from;
    this.room -= BYTES.link + 2 * `${edge.from}${edge.to}`.length + (isOfAnother ? BYTES.record : 0);
    if (this.room < 0) {
      const cure = "Split the file, or raise --max-old-space-size in NODE_OPTIONS.";
      throw badInput(`the links up to here take half of this process's memory. ${cure}`, "too_large");
    }
    this.edges.push(edge);
    for (const end of [edge.from, edge.to]) if (typeof end === "string") this.numbers.set(end, undefined);
  }

  addOwn(number: number, { parents = [], supersedes, supersededBy }: FileRecord, line: number): void {
    for (const to of parents) this.add({ kind: "parent", from: number, to, line });
    if (supersedes) this.add({ kind: "supersedes", from: number, to: supersedes, line });
    if (supersededBy) this.add({ kind: "supersedes", from: supersededBy, to: number, line });
  }

  /** Call for each record once all links are added. False if an earlier record has the same id and a link names it. */
  meet(number: number, name: string | undefined): boolean {
    if (name === undefined || !this.numbers.has(name)) return true;
    if (this.numbers.get(name) !== undefined) return false;
    this.numbers.set(name, number);
    return true;
  }

  /**
   * Turns ids into numbers, and cuts the links that no order can satisfy. Links that leave the file are kept as ids
   * where `keepOutside`, for the store to resolve.
   */
  settle(count: number, keepOutside: boolean): { outside: Edge[]; circular: Edge[] } {
    const outside: Edge[] = [];
    const resolved = (end: End) => (typeof end === "string" ? (this.numbers.get(end) ?? end) : end);
    for (const edge of this.edges) {
      Object.assign(edge, { from: resolved(edge.from), to: resolved(edge.to) });
      const { from, to } = edge;
      if (typeof from === "string" || typeof to === "string") outside.push(edge);
      if (typeof from === "string" || (typeof to === "string" && !keepOutside)) continue;
      if (typeof to === "number") this.targets.add(to);
      entryOf(this.outgoing, from, () => []).push(edge);
    }
    this.edges = [];
    this.numbers.clear();
    return { outside, circular: this.cutCircles(count) };
  }

  /** Every circle has a link that does not point backwards, and only records that never get their turn are on one. */
  private cutCircles(count: number): Edge[] {
    const stuck = new Set(this.outgoing.keys());
    const place = this.orderer<number>();
    for (let number = 0; number < count && stuck.size > 0; number++) {
      for (const { item } of place(number, number)) stuck.delete(item);
    }
    return [...stuck].flatMap((number) => {
      const edges = this.outgoing.get(number) ?? [];
      const forward = ({ to }: Edge) => typeof to === "number" && to >= number && stuck.has(to);
      const kept = edges.filter((edge) => !forward(edge));
      this.outgoing.set(number, kept);
      return edges.filter(forward);
    });
  }

  /** Takes records in file order. Each call returns those whose turn has come, linked by their place in the new order. */
  orderer<Item>(): (number: number, item: Item) => Placed<Item>[] {
    const places = new Map<End, number>();
    const waiting = new Map<End, { number: number; item: Item; unchecked: number }[]>();
    const isPlaced = (edge?: Edge) => typeof edge?.to !== "number" || places.has(edge.to);
    let next = 0;
    return (first, firstItem) => {
      const placed: Placed<Item>[] = [];
      const queue = [{ number: first, item: firstItem, unchecked: this.outgoing.get(first)?.length ?? 0 }];
      for (let { number, item, unchecked } of queue) {
        const edges = this.outgoing.get(number) ?? [];
        while (unchecked > 0 && isPlaced(edges[unchecked - 1])) unchecked--;
        const awaited = edges[unchecked - 1]?.to;
        if (awaited !== undefined) {
          entryOf(waiting, awaited, () => []).push({ number, item, unchecked });
          continue;
        }
        const ends = (kind: Edge["kind"]) =>
          edges.filter((edge) => edge.kind === kind).map(({ to }) => places.get(to) ?? to);
        placed.push({ item, derivedFrom: [...new Set(ends("parent"))], supersedes: ends("supersedes")[0] });
        if (this.targets.has(number)) places.set(number, next);
        next++;
        for (const woken of waiting.get(number) ?? []) queue.push(woken);
        waiting.delete(number);
      }
      return placed;
    };
  }

  /** The first link past a record's limit of parents, if any record has too many. */
  overLimit(limit: number): Edge | undefined {
    for (const edges of this.outgoing.values()) {
      const over = edges.filter(({ kind }) => kind === "parent")[limit];
      if (over) return over;
    }
    return undefined;
  }
}

interface Placed<Item> {
  item: Item;
  derivedFrom: ImportLink[];
  supersedes: ImportLink | undefined;
}
