// Rebuilds the log from the entries of one bundle after another.
import { equalBytes } from "@noble/ciphers/utils.js";
import { bytesToHex } from "@noble/hashes/utils.js";
import type { Bundle } from "../core/bundle.js";
import { LIMITS } from "../core/limits.js";
import { failed, unchecked } from "../core/problem.js";
import { fork, type SignedHead } from "./links.js";
import { Rules } from "./rules.js";
import { Tree } from "./tree.js";

export class Replay {
  readonly tree = new Tree();
  readonly rules = new Rules();
  /** The largest signed head that the entries hash to. Entries beyond it are not yet checked. */
  confirmed: SignedHead | undefined;

  /** How many entries must have been replayed before this bundle can be. */
  needs({ first, entries, bodies, checkpoint }: Bundle): number {
    if (entries.length > 0) return first;
    return bodies.every(({ id }) => this.rules.knows(id)) ? 0 : checkpoint.size;
  }

  /** Entries that contradict their checkpoint change nothing, so another copy of the bundle can still be tried. */
  add(bundle: Bundle): void {
    const { first, entries, checkpoint } = bundle;
    if (entries.length > 0) {
      this.authenticate(bundle);
      for (const { entry, leaf } of entries.slice(this.tree.size - first)) {
        this.rules.admit(entry);
        this.tree.append(leaf);
      }
      this.confirm(checkpoint);
    }
    this.rules.checkBodies(bundle.bodies);
  }

  confirm(head: SignedHead): void {
    const isNews = head.size > (this.confirmed?.size ?? 0) && head.size <= this.tree.size;
    if (isNews && equalBytes(this.tree.rootAt(head.size), head.root)) this.confirmed = head;
  }

  /** Holds a bundle's entries against its checkpoint and those replayed so far. Changes nothing. */
  authenticate({ first, entries, checkpoint }: Bundle): void {
    if (entries.length === 0) return;
    const end = first + entries.length;
    if (end > LIMITS.entries) throw unchecked("too_large", `The log has more than ${LIMITS.entries} entries.`);
    const leaves = entries.map(({ leaf }) => leaf);
    const signed = end === checkpoint.size;
    if (signed && !equalBytes(this.tree.rootAt(first, leaves), checkpoint.root)) {
      throw failed("entry_edited", `The entries up to ${end - 1} do not hash to the signed root.`);
    }
    const repeated = leaves.slice(0, this.tree.size - first);
    const differing = repeated.findIndex((leaf, i) => !equalBytes(leaf, this.tree.leafAt(first + i)));
    if (differing >= 0) {
      // It is a fork only if both versions of the entry are signed.
      if (signed && this.confirmed && first + differing < this.confirmed.size) throw fork(this.confirmed, checkpoint);
      throw failed("entry_edited", `Entry ${first + differing} differs from its copy in another bundle.`);
    }
    const prev = first === 0 ? "0".repeat(64) : bytesToHex(this.tree.leafAt(first - 1));
    if (entries[0]?.entry.prev !== prev)
      throw failed("entry_edited", `Entry ${first} does not follow what is before it.`);
  }
}
