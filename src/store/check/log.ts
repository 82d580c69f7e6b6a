// The log against itself and its signature.

import { type Entry, NO_PREVIOUS } from "../../ledger/entry.js";
import { Frontier, leafHash } from "../../ledger/tree.js";
import { type EntryRow, LOWEST_STORED_LEVEL } from "../log.js";
import type { Parts } from "../parts.js";
import { readHead } from "../sqlite/database.js";
import { isOwnHead } from "./own-head.js";
import type { Problems } from "./problems.js";
import { aboutEntry } from "./problems.js";

/** Is shown every row in order, and then finished. */
export class LogCheck {
  private readonly frontier = new Frontier();
  private previous: { row: EntryRow; leaf: string; inPlace: boolean } | undefined;
  private erased = 0;
  private subtreesSeen = 0;
  private wrongSubtrees = 0;
  /** False once an entry is known to be wrong. Whatever follows from the log then differs too, and is not reported. */
  intact = true;
  /** The root at `sinceSize`, once that many rows have been seen. */
  sinceRoot: string | undefined;

  constructor(
    private readonly parts: Parts,
    private readonly problems: Problems,
    private readonly sinceSize?: number,
  ) {}

  private fail(code: string, message: string, row?: EntryRow): void {
    this.intact = false;
    this.problems.add(code, message, row && aboutEntry(this.parts.catalog, row.seq));
  }

  see(row: EntryRow, entry: Entry | undefined): void {
    const expected = this.previous ? this.previous.row.seq + 1 : 0;
    const inPlace = entry?.seq === row.seq;
    if (row.seq !== expected) this.fail("entry_dropped", `Entry ${expected} is missing from the log.`, row);
    if (!entry) this.fail("entry_malformed", `Entry ${row.seq} is not a valid entry.`, row);
    else if (!inPlace) this.fail("entry_reordered", `Entry ${entry.seq} stands at position ${row.seq}.`, row);
    else if (row.seq === expected) this.checkLinks(row, entry);

    const leaf = leafHash(row.json);
    this.frontier.append(leaf, (level, index, root) => {
      if (level < LOWEST_STORED_LEVEL) return;
      const stored = this.parts.sql.value("SELECT root FROM subtrees WHERE level = ? AND position = ?", level, index);
      this.subtreesSeen++;
      if (stored !== root) this.wrongSubtrees++;
    });
    if (this.frontier.size === this.sinceSize) this.sinceRoot = this.frontier.root();
    this.previous = { row, leaf, inPlace };
  }

  private checkLinks(row: EntryRow, entry: Entry): void {
    const { previous } = this;
    if (previous?.inPlace !== false && entry.prev !== (previous?.leaf ?? NO_PREVIOUS)) {
      const message = `Entry ${row.seq} does not follow from the one before it: one of the two was edited.`;
      this.fail("entry_edited", message, previous?.row ?? row);
    }
    if (entry.type === "tombstone") this.erased++;
    if (this.intact && entry.erased !== this.erased) {
      this.fail("entry_edited", `Entry ${row.seq} counts ${entry.erased} erasures, not ${this.erased}.`, row);
    }
  }

  finish(): void {
    const { size } = this.frontier;
    const signed = this.parts.custody.checkpoints.openCheckpoint(readHead(this.parts.sql).checkpoint ?? "");
    if (!signed) {
      this.fail("checkpoint_signature", "The checkpoint is missing, or is not signed by this store's key.");
    } else if (size > signed.size) {
      this.fail("entry_added", `The log has ${size} entries, and its checkpoint signs only ${signed.size}.`);
    } else if ((this.previous?.row.seq ?? -1) + 1 < signed.size) {
      this.fail("log_truncated", `The log ends after ${size} entries, and its checkpoint signs ${signed.size}.`);
    } else if (this.intact && this.frontier.root() !== signed.root) {
      this.fail(
        "entry_edited",
        "The entries do not hash to the signed root: the last was edited, or all from some point on.",
      );
    } else if (this.intact && !isOwnHead(this.parts)) {
      this.fail(
        "checkpoint_signature",
        "The checkpoint is signed, and nothing shows that this keyring wrote it: an anchoring credential may have. A copy from before the upgrade needs the keyring of its time.",
      );
    }
    const stored = this.parts.sql.value<number>("SELECT count(*) FROM subtrees");
    if (this.intact && (this.wrongSubtrees > 0 || stored !== this.subtreesSeen)) {
      this.problems.add("tree_changed", "The stored hashes of the tree differ from those of the entries.");
    }
  }
}
