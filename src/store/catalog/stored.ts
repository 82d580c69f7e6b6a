// The catalog at rest: gapless blocks, each a sealed segment, and a short tail inside the head's seal. That seal is made
// under the key tree's root, over the checkpoint and the list of blocks. So no row can be changed, dropped or put back alone.
import { hash, randomBytes } from "node:crypto";
import { countBelow } from "../../../base/columns.js";
import { decrypt, encrypt } from "../../../keys/seal.js";
import type { KeyTree } from "../keys/key-tree.js";
import type { SegmentInfo, Segments } from "../segments.js";
import { type Head, tablesDamaged } from "../sqlite/database.js";
import type { Catalog } from "./catalog.js";

export interface BlockSizes {
  /** The most rows in a block. It bounds what one erasure rewrites. */
  segment: number;
  /** The tail is written with every commit, so it stays within a page. */
  tail: number;
}

const SIZES: BlockSizes = { segment: 2048, tail: 32 };
/** Offsets in the head's seal, which begins with the digest of the blocks. */
const [EDITION, MARK, ROLL, TAIL] = [32, 40, 48, 80];
const NO_MARK = -1;

/** A stamp is random, new with each rewrite, and bound to its block's bytes. */
const digestOf = (blocks: SegmentInfo[]): Buffer =>
  hash("sha256", JSON.stringify(blocks.map(({ first, last, stamp }) => [first, last, stamp])), "buffer");
const endOf = (blocks: SegmentInfo[]) => (blocks.at(-1)?.last ?? -1) + 1;
const associatedData = (checkpoint: string | null) => `memseal-head/2\n${checkpoint}`;

/** An edition lasts until the catalog is stored afresh. A rebuild can change any row, such as the time of an erased entry. */
const newEdition = () => ({
  edition: randomBytes(MARK - EDITION) as Buffer,
  digest: digestOf([]),
  blocksEnd: 0,
  size: 0,
});

export class StoredCatalog {
  /** As of the last commit that this process saw. */
  private saved = newEdition();
  private readonly sizes: BlockSizes;

  constructor(
    private readonly catalog: Catalog,
    private readonly blocks: Segments,
    private readonly tree: KeyTree,
    { segment = SIZES.segment, tail = SIZES.tail }: Partial<BlockSizes> = {},
  ) {
    this.sizes = { segment: Math.min(segment, SIZES.segment), tail: Math.min(tail, SIZES.tail) };
  }

  /** It needs only the head, so that it outlasts damage to a block. */
  keyPartMark(head: Head): number | undefined {
    const mark = this.openSeal(head).readDoubleLE(MARK);
    return mark === NO_MARK ? undefined : mark;
  }

  /** The digest of the index's rows. */
  roll(head: Head): Buffer {
    return this.openSeal(head).subarray(ROLL, TAIL);
  }

  /** Brings the catalog to what the head seals. False if it had to be read afresh. */
  follow(head: Head): boolean {
    const { edition, digest, tail, blocks } = this.open(head);
    const isExtended = edition.equals(this.saved.edition) && this.read(blocks, tail);
    if (!isExtended) {
      this.catalog.truncate(0);
      this.read(blocks, tail);
    }
    this.saved = { edition, digest, blocksEnd: endOf(blocks), size: this.catalog.size };
    return isExtended;
  }

  /** Opens every block, which a process that holds the catalog already would not. */
  check(head: Head): void {
    for (const block of this.open(head).blocks) {
      const { first, last } = block;
      const isAsHeld = Buffer.compare(this.openBlock(block), this.catalog.toBlock(first, last + 1)) === 0;
      if (!isAsHeld) throw tablesDamaged(`The catalog of entries ${first} to ${last} differs from the log.`);
    }
  }

  /** Drops every block, so that the next `save` writes them all. */
  discard(): void {
    for (const { id } of this.blocks.list()) this.blocks.drop(id);
    this.saved = newEdition();
  }

  /** Stores what the transaction did. Returns what the head is to seal. */
  save(roll: Buffer, keyPartMark = NO_MARK): Buffer {
    const { catalog } = this;
    const stale = this.strippedSinceSave();
    // Rewriting a block makes the key tree renew a path, so it is done early if the tree must be renewed anyway.
    const isTailFull = catalog.size - this.saved.blocksEnd >= this.sizes.tail / (this.tree.isDue ? 2 : 1);
    if (stale.length > 0 || isTailFull) {
      const blocks = this.blocks.list();
      for (const { id, first, last } of blocks) {
        const holdsStale = countBelow(stale, last + 1) > countBelow(stale, first);
        if (holdsStale) this.blocks.replace(id, catalog.toBlock(first, last + 1));
      }
      if (isTailFull) this.absorbTail(blocks);
      const now = this.blocks.list();
      this.saved = { ...this.saved, digest: digestOf(now), blocksEnd: endOf(now) };
    }
    this.saved = { ...this.saved, size: catalog.size };
    const mark = Buffer.alloc(ROLL - MARK);
    mark.writeDoubleLE(keyPartMark);
    const { digest, edition, blocksEnd } = this.saved;
    return Buffer.concat([digest, edition, mark, roll, catalog.toBlock(blocksEnd, catalog.size)]);
  }

  /** Call once the key tree has been renewed, so that no earlier tree fits this head. */
  seal(saved: Buffer, checkpoint: string | null): Buffer {
    return encrypt(this.tree.rootToSeal(), saved, associatedData(checkpoint));
  }

  /** Returns the way back to this point, for a rollback. */
  mark(): () => void {
    const { saved } = this;
    return () => {
      this.saved = saved;
    };
  }

  private openSeal({ seal, checkpoint }: Head): Buffer {
    const { root } = this.tree;
    const sealed = seal && root && decrypt(root, seal, associatedData(checkpoint));
    if (!sealed) throw tablesDamaged("The store's head is not the one that was sealed.");
    return sealed;
  }

  private open(head: Head) {
    const sealed = this.openSeal(head);
    const [digest, edition] = [sealed.subarray(0, EDITION), sealed.subarray(EDITION, MARK)];
    const blocks = this.blocks.list();
    if (!digestOf(blocks).equals(digest)) throw tablesDamaged("The store's catalog is not the one that was sealed.");
    return { digest, edition, blocks, tail: sealed.subarray(TAIL) };
  }

  private openBlock(info: SegmentInfo): Uint8Array {
    const block = this.blocks.open(info);
    if (!block) throw tablesDamaged("Part of the store's catalog does not open.");
    return block;
  }

  /** It starts at the last row that is held, and is false if that is not there. */
  private read(blocks: SegmentInfo[], tail: Buffer): boolean {
    const { catalog } = this;
    const held = catalog.size;
    catalog.reserve(endOf(blocks));
    for (const block of blocks) {
      if (block.last >= held - 1 && catalog.takeIn(block.first, this.openBlock(block)) === undefined) return false;
    }
    return catalog.takeIn(endOf(blocks), tail) === catalog.size;
  }

  /** The entries in blocks whose bodies have gone since the last save, in order. What their bodies said must go too. */
  private strippedSinceSave(): number[] {
    const { catalog, saved } = this;
    const gone = [];
    for (let seq = saved.size; seq < catalog.size; seq++) {
      const kind = catalog.kindOf(seq);
      if (kind === "tombstone") for (const erased of catalog.erasedBy(seq)) gone.push(erased);
      if (kind === "recovery") for (const lost of catalog.lostEntries()) gone.push(lost);
    }
    return gone.filter((seq) => seq < saved.blocksEnd).sort((a, b) => a - b);
  }

  /** The last block grows until it is full, so short tails do not make many small blocks. */
  private absorbTail(blocks: SegmentInfo[]): void {
    const { catalog, sizes } = this;
    const last = blocks.at(-1);
    let first = endOf(blocks);
    if (last && first - last.first < sizes.segment) {
      first = Math.min(last.first + sizes.segment, catalog.size);
      this.blocks.replace(last.id, catalog.toBlock(last.first, first), first - 1);
    }
    for (; first < catalog.size; first += sizes.segment) {
      const end = Math.min(first + sizes.segment, catalog.size);
      this.blocks.add(first, end - 1, catalog.toBlock(first, end));
    }
  }
}
