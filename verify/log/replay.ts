// Rebuilds the log from the entries of one bundle after another.
import { equalBytes } from "@noble/ciphers/utils.js";
import { bytesToHex } from "@noble/hashes/utils.js";
import type { Bundle } from "../core/bundle.js";
import { LIMITS } from "../core/limits.js";
import { failed, unchecked } from "../core/problem.js";
import { fork, type SignedHead } from "./consistency.js";
import { Rules } from "./rules.js";
import { Tree } from "./tree.js";

const NO_PREV = "0".repeat(64);

/** Consecutive entries, and the checkpoint that they lead up to: a bundle's, or a tile's. */
type Stretch = Pick<Bundle, "first" | "entries" | "bodies" | "checkpoint">;

export class Replayer {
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
  add(bundle: Stretch): void {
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
    const isLarger = head.size > (this.confirmed?.size ?? 0);
    const isReached = head.size <= this.tree.size;
    if (isLarger && isReached && equalBytes(this.tree.rootAt(head.size), head.root)) this.confirmed = head;
  }

  /** Holds a bundle's entries against its checkpoint and those replayed so far. Changes nothing. */
  authenticate({ first, entries, checkpoint }: Stretch): void {
    if (entries.length === 0) return;
    const end = first + entries.length;
    if (end > LIMITS.entries) throw unchecked("too_large", `The log has more than ${LIMITS.entries} entries.`);
    const leaves = entries.map(({ leaf }) => leaf);
    // Entries that stop short of their checkpoint are signed only once later ones reach a signed root.
    const areSigned = end === checkpoint.size;
    if (areSigned && !equalBytes(this.tree.rootAt(first, leaves), checkpoint.root)) {
      throw failed("entry_edited", `The entries up to ${end - 1} do not hash to the signed root.`);
    }
    this.#checkRepeats(first, leaves, areSigned ? checkpoint : undefined);
    const prev = first === 0 ? NO_PREV : bytesToHex(this.tree.leafAt(first - 1));
    if (entries[0]?.entry.prev !== prev) {
      throw failed("entry_edited", `Entry ${first} does not follow what is before it.`);
    }
  }

  /** A bundle may repeat entries, but only as they were. A difference is a fork only if both versions are signed. */
  #checkRepeats(first: number, leaves: Uint8Array[], signedBy: SignedHead | undefined): void {
    const repeated = leaves.slice(0, this.tree.size - first);
    const differing = repeated.findIndex((leaf, i) => !equalBytes(leaf, this.tree.leafAt(first + i)));
    if (differing < 0) return;
    const seq = first + differing;
    if (signedBy && this.confirmed && seq < this.confirmed.size) throw fork(this.confirmed, signedBy);
    throw failed("entry_edited", `Entry ${seq} differs from its copy in another bundle.`);
  }
}
