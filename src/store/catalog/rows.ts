// The catalog's rows in memory, laid out as they are stored, so that loading a million is little more than a copy.
import { countBelow, grown, roomFor } from "../../../base/columns.js";
import { STATUSES } from "../../ledger/entry.js";
import { ID_BYTES, IdList } from "./id-list.js";
import { isFromBody, MAX_ROWS, OWNER, ROW_KINDS, type Row, roleOf } from "./row.js";

// Offsets within a row, whose numbers are little-endian. It begins with the seal. In memory, LINKS is where its links
// end, and in a block how many it has.
const [SEAL_BYTES, AT, KIND, STATUS, FLAGS, LINKS, ROW_BYTES] = [16, 16, 24, 25, 26, 28, 32];
const [NAMES_PARTY, UNREAD] = [1, 2];
const COUNTS_BYTES = 8;
const PARTY = ROW_KINDS.indexOf("party");

const viewOf = (bytes: Uint8Array) => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

/** A block is the counts of its rows and links, and then its ids, rows, links, and the ids of its new parties. */
function partsOfBlock(block: Uint8Array) {
  const [count, linkCount] = [viewOf(block).getUint32(0, true), viewOf(block).getUint32(4, true)];
  let offset = COUNTS_BYTES;
  const next = (length: number) => {
    offset += length;
    return block.subarray(offset - length, offset);
  };
  const [ids, rows, links] = [next(count * ID_BYTES), next(count * ROW_BYTES), next(linkCount * 4)];
  return { count, ids, rows, links, parties: block.subarray(offset) };
}

export class Rows {
  readonly ids = new IdList();
  /** Every party in order, and the `seq` of its first entry. */
  readonly partyIds = new IdList();
  readonly partySeqs: number[] = [];
  /** The links of all rows, one row's after another's. */
  links = new Uint32Array(0);
  private bytes = Buffer.alloc(0);
  private view = viewOf(this.bytes);

  get size(): number {
    return this.ids.length;
  }

  at(seq: number): number {
    return this.view.getFloat64(seq * ROW_BYTES + AT, true);
  }

  setTime(seq: number, at: number): void {
    this.view.setFloat64(seq * ROW_BYTES + AT, at, true);
  }

  seal(seq: number): string {
    return this.bytes.toString("hex", seq * ROW_BYTES, seq * ROW_BYTES + SEAL_BYTES);
  }

  /** Its place in `ROW_KINDS`. */
  kind(seq: number): number {
    return this.bytes[seq * ROW_BYTES + KIND] as number;
  }

  /** Its place in `STATUSES` plus one, or 0 if the entry gives none. */
  status(seq: number): number {
    return this.bytes[seq * ROW_BYTES + STATUS] as number;
  }

  namesParty(seq: number): boolean {
    return ((this.bytes[seq * ROW_BYTES + FLAGS] as number) & NAMES_PARTY) !== 0;
  }

  isUnread(seq: number): boolean {
    return ((this.bytes[seq * ROW_BYTES + FLAGS] as number) & UNREAD) !== 0;
  }

  /** Where in `links` those of a row begin, and so where those of the row before it end. */
  linksStart(seq: number): number {
    return seq === 0 ? 0 : this.view.getUint32((seq - 1) * ROW_BYTES + LINKS, true);
  }

  linksOf(seq: number): number[] {
    const links = [];
    for (let place = this.linksStart(seq), end = this.linksStart(seq + 1); place < end; place++) {
      links.push(this.links[place] as number);
    }
    return links;
  }

  reserve(size: number): void {
    if (size > MAX_ROWS) throw new RangeError(`A store holds at most ${MAX_ROWS} entries.`);
    this.ids.reserve(size);
    if (this.bytes.length >= size * ROW_BYTES) return;
    const larger = Buffer.alloc(roomFor(size, this.bytes.length / ROW_BYTES) * ROW_BYTES);
    this.bytes.copy(larger);
    this.bytes = larger;
    this.view = viewOf(larger);
  }

  push({ id, at, kind, status, seal, links, party, isUnread }: Row): void {
    const seq = this.size;
    const [offset, start] = [seq * ROW_BYTES, this.linksStart(seq)];
    if (!ROW_KINDS.includes(kind)) throw new RangeError(`Entry ${seq} is of no known kind.`);
    this.reserve(seq + 1);
    if (party !== undefined) {
      this.partyIds.push(party);
      this.partySeqs.push(seq);
    }
    this.ids.push(id);
    const { bytes, view } = this;
    bytes.fill(0, offset, offset + ROW_BYTES);
    if (seal !== undefined) bytes.write(seal, offset, SEAL_BYTES, "hex");
    view.setFloat64(offset + AT, at, true);
    bytes[offset + KIND] = ROW_KINDS.indexOf(kind);
    bytes[offset + STATUS] = status === undefined ? 0 : STATUSES.indexOf(status) + 1;
    bytes[offset + FLAGS] = (party === undefined ? 0 : NAMES_PARTY) | (isUnread ? UNREAD : 0);
    view.setUint32(offset + LINKS, start + links.length, true);
    this.links = grown(this.links, start + links.length);
    this.links.set(links, start);
  }

  truncate(size: number): void {
    this.ids.truncate(size);
    this.partySeqs.length = countBelow(this.partySeqs, size);
    this.partyIds.truncate(this.partySeqs.length);
  }

  /** The rows from `first` up to `end`. Of one whose body `isGone`, it keeps only what the entry itself shows. */
  toBlock(first: number, end: number, isGone: (seq: number) => boolean): Buffer {
    const rows = Buffer.from(this.bytes.subarray(first * ROW_BYTES, end * ROW_BYTES));
    const links: number[] = [];
    const parties: Buffer[] = [];
    let party = countBelow(this.partySeqs, first);
    for (let seq = first, offset = 0; seq < end; seq++, offset += ROW_BYTES) {
      const [before, keepsAll] = [links.length, !isGone(seq)];
      for (let place = this.linksStart(seq), last = this.linksStart(seq + 1); place < last; place++) {
        const link = this.links[place] as number;
        const cameFromBody = isFromBody(link) || (roleOf(link) === OWNER && this.kind(seq) === PARTY);
        if (keepsAll || !cameFromBody) links.push(link);
      }
      if (this.namesParty(seq)) {
        if (keepsAll) parties.push(this.partyIds.slice(party, party + 1));
        party++;
      }
      if (!keepsAll) rows[offset + FLAGS] = 0;
      rows.writeUInt32LE(links.length - before, offset + LINKS);
    }
    const counts = Buffer.alloc(COUNTS_BYTES);
    counts.writeUInt32LE(end - first, 0);
    counts.writeUInt32LE(links.length, 4);
    const linkBytes = Buffer.alloc(4 * links.length);
    for (const [place, link] of links.entries()) linkBytes.writeUInt32LE(link, 4 * place);
    return Buffer.concat([counts, this.ids.slice(first, end), rows, linkBytes, ...parties]);
  }

  /**
   * Takes the new rows of an authentic block that begins at `first`. Returns where it ends, or undefined if it has
   * another entry in the place of the last that is held.
   */
  takeIn(first: number, block: Uint8Array): number | undefined {
    const { count, ids, rows, links, parties } = partsOfBlock(block);
    const [from, linksFrom, size, end] = [viewOf(rows), viewOf(links), this.size, first + count];
    const known = Math.min(size, end) - first;
    if (known > 0 && size <= end) {
      const id = Buffer.from(ids.subarray((known - 1) * ID_BYTES, known * ID_BYTES)).toString("hex");
      const seal = Buffer.from(rows.subarray((known - 1) * ROW_BYTES).subarray(0, SEAL_BYTES)).toString("hex");
      if (id !== this.ids.at(size - 1) || seal !== this.seal(size - 1)) return undefined;
    }
    if (size >= end) return end;

    this.reserve(end);
    this.bytes.set(rows.subarray(known * ROW_BYTES), size * ROW_BYTES);
    let written = this.linksStart(size);
    this.links = grown(this.links, written + links.length / 4);
    for (let place = 0, link = 0, party = 0; place < count; place++) {
      const [seq, linksEnd] = [first + place, link + from.getUint32(place * ROW_BYTES + LINKS, true)];
      const namesParty = ((rows[place * ROW_BYTES + FLAGS] as number) & NAMES_PARTY) !== 0;
      if (seq >= size) {
        for (; link < linksEnd; link++) this.links[written++] = linksFrom.getUint32(4 * link, true);
        this.view.setUint32(seq * ROW_BYTES + LINKS, written, true);
        if (namesParty) {
          this.partyIds.pushAll(parties.subarray(party * ID_BYTES, (party + 1) * ID_BYTES));
          this.partySeqs.push(seq);
        }
      }
      link = linksEnd;
      if (namesParty) party++;
    }
    this.ids.pushAll(ids.subarray(known * ID_BYTES));
    return end;
  }
}
