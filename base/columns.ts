type Column = Uint8Array | Uint16Array | Int32Array | Uint32Array | Float64Array;

/** Room that is never used costs no memory, while each copy does until it is collected. So a column at least doubles. */
export const roomFor = (size: number, had: number) => Math.max(size + (size >> 3) + 256, 2 * had);

/** The column itself if it has room for `size` numbers, and else a longer copy. */
export function grown<Numbers extends Column>(column: Numbers, size: number): Numbers {
  if (column.length >= size) return column;
  const larger = new (column.constructor as new (length: number) => Numbers)(roomFor(size, column.length));
  larger.set(column);
  return larger;
}

/** The first place from 0 to `length` of which `isPast` holds. It must hold of every later place too. */
export function firstPlace(length: number, isPast: (place: number) => boolean): number {
  let [low, high] = [0, length];
  while (low < high) {
    const middle = Math.floor((low + high) / 2);
    if (isPast(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** How many numbers of an ascending list are below `limit`. */
export const countBelow = (sorted: number[], limit: number) =>
  firstPlace(sorted.length, (place) => (sorted[place] as number) >= limit);
