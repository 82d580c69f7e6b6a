/** The indexes of the positive `scores` from the highest down, the later `seq` first among equals. It sorts only what is read. */
export function* bestFirst(scores: Float64Array, seqs: Int32Array): Generator<number> {
  const heap = new Int32Array(scores.length);
  let size = 0;
  for (let index = 0; index < scores.length; index++) if ((scores[index] as number) > 0) heap[size++] = index;

  const above = (a: number, b: number) =>
    (scores[a] as number) > (scores[b] as number) ||
    (scores[a] === scores[b] && (seqs[a] as number) > (seqs[b] as number));
  const sink = (item: number, from: number) => {
    let hole = from;
    for (let child = 2 * hole + 1; child < size; child = 2 * hole + 1) {
      if (child + 1 < size && above(heap[child + 1] as number, heap[child] as number)) child++;
      if (!above(heap[child] as number, item)) break;
      heap[hole] = heap[child] as number;
      hole = child;
    }
    heap[hole] = item;
  };

  for (let parent = (size >> 1) - 1; parent >= 0; parent--) sink(heap[parent] as number, parent);
  while (size > 0) {
    yield heap[0] as number;
    sink(heap[--size] as number, 0);
  }
}
