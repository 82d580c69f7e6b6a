import { at } from "./segment.js";

/** The indexes of the positive `scores` from the highest down, the later `seq` first among equals. It sorts only what is read. */
export function* bestFirst(scores: Float64Array, seqs: Int32Array): Generator<number> {
  const heap = new Int32Array(scores.length);
  let size = 0;
  for (let index = 0; index < scores.length; index++) if (at(scores, index) > 0) heap[size++] = index;

  const above = (a: number, b: number) =>
    at(scores, a) > at(scores, b) || (scores[a] === scores[b] && at(seqs, a) > at(seqs, b));
  const sink = (item: number, from: number) => {
    let hole = from;
    for (let child = 2 * hole + 1; child < size; child = 2 * hole + 1) {
      if (child + 1 < size && above(at(heap, child + 1), at(heap, child))) child++;
      if (!above(at(heap, child), item)) break;
      heap[hole] = at(heap, child);
      hole = child;
    }
    heap[hole] = item;
  };

  for (let parent = (size >> 1) - 1; parent >= 0; parent--) sink(at(heap, parent), parent);
  while (size > 0) {
    yield at(heap, 0);
    sink(at(heap, --size), 0);
  }
}
