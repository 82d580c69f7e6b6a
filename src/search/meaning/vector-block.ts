const FORMAT = 1;
const HEADER_BYTES = 16;
/** Vectors have unit length, so sixteen bits keep each part to five digits. */
const UNIT = 32_767;

export interface Embedded {
  seq: number;
  vector: Int16Array;
}

/** The direction of a vector. All zeros stay zeros, and match nothing. */
export function unitVector(vector: ArrayLike<number>): Float32Array {
  const parts = Float64Array.from(vector);
  const length = Math.sqrt(parts.reduce((sum, part) => sum + part * part, 0)) || 1;
  return new Float32Array(parts.map((part) => part / length));
}

export const quantise = (unit: Float32Array) => new Int16Array(unit.map((part) => Math.round(part * UNIT)));

function dot(query: Float32Array, parts: Int16Array, from: number): number {
  const { length } = query;
  let sum = 0;
  let part = 0;
  for (; part + 4 <= length; part += 4) {
    sum +=
      (query[part] as number) * (parts[from + part] as number) +
      (query[part + 1] as number) * (parts[from + part + 1] as number) +
      (query[part + 2] as number) * (parts[from + part + 2] as number) +
      (query[part + 3] as number) * (parts[from + part + 3] as number);
  }
  for (; part < length; part++) sum += (query[part] as number) * (parts[from + part] as number);
  return sum;
}

/** The bytes of one vector's signs, in whole 32-bit words. */
const signBytes = (dimension: number) => Math.ceil(dimension / 32) * 4;

/** For each run of eight parts, the query's product with all 256 patterns of signs. */
export function signProducts(query: Float32Array): Float32Array {
  const table = new Float32Array(signBytes(query.length) * 256);
  for (let start = 0; start < table.length; start += 256) {
    const part = (bit: number) => query[start / 32 + bit] ?? 0;
    for (let bit = 0; bit < 8; bit++) table[start] = (table[start] as number) - part(bit);
    // Each pattern is an earlier one with its lowest sign turned.
    for (let signs = 1; signs < 256; signs++) {
      table[start + signs] =
        (table[start + (signs & (signs - 1))] as number) + 2 * part(31 - Math.clz32(signs & -signs));
    }
  }
  return table;
}

/** An immutable run of one model's vectors, read in place: a header, the `seq` of each, the vectors, the model's name. */
export class VectorBlock {
  readonly model: string;
  readonly dimension: number;
  readonly seqs: Uint32Array;
  readonly bytes: Uint8Array;
  private readonly parts: Int16Array;
  private sketched: ReturnType<VectorBlock["sketch"]> | undefined;

  constructor(bytes: Uint8Array) {
    this.bytes = bytes.byteOffset % 4 === 0 ? bytes : new Uint8Array(bytes);
    const { buffer, byteOffset } = this.bytes;
    const [format, size = 0, dimension = 0, nameBytes = 0] = new Uint32Array(buffer, byteOffset, 4);
    const nameAt = HEADER_BYTES + size * (4 + 2 * dimension);
    if (format !== FORMAT || bytes.length !== nameAt + nameBytes) throw new RangeError("not vectors of this format");
    this.dimension = dimension;
    this.seqs = new Uint32Array(buffer, byteOffset + HEADER_BYTES, size);
    this.parts = new Int16Array(buffer, byteOffset + HEADER_BYTES + size * 4, size * dimension);
    this.model = new TextDecoder().decode(bytes.subarray(nameAt));
  }

  /** `items` are in log order, and of one dimension. */
  static build(model: string, items: readonly Embedded[]): VectorBlock {
    const name = Buffer.from(model);
    const dimension = items[0]?.vector.length ?? 0;
    const bytes = new Uint8Array(HEADER_BYTES + items.length * (4 + 2 * dimension) + name.length);
    new Uint32Array(bytes.buffer, 0, 4).set([FORMAT, items.length, dimension, name.length]);
    bytes.set(name, bytes.length - name.length);
    const block = new VectorBlock(bytes);
    items.forEach(({ seq, vector }, place) => {
      block.seqs[place] = seq;
      block.parts.set(vector, place * dimension);
    });
    return block;
  }

  items(): Embedded[] {
    const { dimension, parts } = this;
    return Array.from(this.seqs, (seq, place) => ({
      seq,
      vector: parts.subarray(place * dimension, (place + 1) * dimension),
    }));
  }

  /** Sets the cosine of each member, unless it has been estimated below `cutoff`. */
  compare(query: Float32Array, member: Uint8Array, cutoff: number, cosines: Float32Array): void {
    const { dimension, parts, seqs } = this;
    for (let place = 0; place < seqs.length; place++) {
      const seq = seqs[place] as number;
      if (member[seq] !== 1 || (cosines[seq] as number) < cutoff) continue;
      cosines[seq] = dot(query, parts, place * dimension) / UNIT;
    }
  }

  /** As `compare`, roughly, in an eighth of the steps. */
  estimate(query: Float32Array, products: Float32Array, member: Uint8Array, cosines: Float32Array): void {
    this.sketched ??= this.sketch();
    const { mean, spread, bits } = this.sketched;
    const { seqs } = this;
    const width = products.length >> 8;
    const base = mean.reduce((sum, part, index) => sum + part * (query[index] as number), 0);
    for (let place = 0; place < seqs.length; place++) {
      if (member[seqs[place] as number] !== 1) continue;
      let sum = 0;
      for (let run = 0, from = place * width; run < width; run += 4) {
        // Four at a time, since adding them one by one makes each wait for the last.
        sum +=
          (products[(run << 8) | (bits[from + run] as number)] as number) +
          (products[((run + 1) << 8) | (bits[from + run + 1] as number)] as number) +
          ((products[((run + 2) << 8) | (bits[from + run + 2] as number)] as number) +
            (products[((run + 3) << 8) | (bits[from + run + 3] as number)] as number));
      }
      // Signs keep 2/π of a normal variable's square; π/2 puts the estimate back on the cosine's scale.
      cosines[seqs[place] as number] = (base + (Math.PI / 2) * (spread[place] as number) * sum) / UNIT;
    }
  }

  /** One bit for each part of each vector: whether it lies above the block's mean. */
  private sketch() {
    const { dimension, parts } = this;
    const size = this.seqs.length;
    const width = signBytes(dimension);
    const mean = new Float32Array(dimension);
    // How far from the mean each vector's parts lie, on average.
    const spread = new Float32Array(size);
    const bits = new Uint8Array(size * width);
    for (let from = 0; from < parts.length; from += dimension) {
      for (let part = 0; part < dimension; part++)
        mean[part] = (mean[part] as number) + (parts[from + part] as number) / size;
    }
    for (let place = 0; place < size; place++) {
      let distance = 0;
      for (let part = 0; part < dimension; part++) {
        const offset = (parts[place * dimension + part] as number) - (mean[part] as number);
        const byte = place * width + (part >> 3);
        distance += Math.abs(offset);
        bits[byte] = (bits[byte] as number) | (Number(offset > 0) << (part & 7));
      }
      spread[place] = distance / dimension;
    }
    return { mean, spread, bits };
  }
}
