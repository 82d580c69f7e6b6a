/**
 * The indexes of the positive `scores` from the highest down, the later `seq` first among equals. It sorts only what is
 * read. Each score is at first an upper bound, and is replaced by the `exact` one if it comes to the top.
 */
export function* bestFirst(
  scores: Float64Array,
  seqs: Int32Array,
  exact: (index: number) => number,
): Generator<number> {
  const isExact = new Uint8Array(scores.length);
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
    const top = heap[0] as number;
    if (isExact[top]) yield top;
    else scores[top] = exact(top);
    sink(isExact[top] ? (heap[--size] as number) : top, 0);
    isExact[top] = 1;
  }
}
