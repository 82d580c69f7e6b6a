import { MemsealError } from "../../base/error.js";
import { atOpening } from "../../base/wording.js";
import type { Catalog } from "./catalog/catalog.js";
import type { Problem } from "./check/problems.js";

export type DamageListener = (problem: Problem) => void;

/** It names no record, since the caller may not be one who can see it. */
export const bodyDamaged = () =>
  new MemsealError(
    "record_damaged",
    (option) =>
      `A record that this depends on does not open. \`memseal verify\` names it: forget it by its id, or recover a backup. To read what is intact, open the store with ${atOpening(option, "onDamage", "--skip-damaged")}.`,
  );

/** What becomes of a body that should open and does not: an error, unless the open transaction has a listener. */
export class Damage {
  private listener: DamageListener | undefined;
  /** The listener of a read for which the store's owner has asked for what is intact. */
  private owners: DamageListener | undefined;

  /** Whether the open transaction has gone on past any. What caches learnt in it may then be incomplete. */
  wasPassed = false;

  constructor(private readonly catalog: Catalog) {}

  meet(seq: number): void {
    if (!this.listener) throw bodyDamaged();
    this.wasPassed = true;
    const id = this.catalog.idOf(seq);
    this.listener({ code: "record_damaged", message: `The body of entry ${seq} (${id}) does not open.`, seq, id });
  }

  get isPassedOver(): boolean {
    return this.listener !== undefined && this.listener === this.owners;
  }

  /** Runs a read that passes over damage, and tells `onDamage` of each entry once. */
  passingOver<Result>(onDamage: DamageListener, work: () => Result): Result {
    const told = new Set<number | undefined>();
    const tellOnce: DamageListener = (problem) => {
      if (!told.has(problem.seq)) onDamage(problem);
      told.add(problem.seq);
    };
    return this.hearing(tellOnce, () => {
      this.owners = this.listener;
      return work();
    });
  }

  /** Runs `work` with one more listener. */
  hearing<Result>(listener: DamageListener, work: () => Result): Result {
    const before = this.listener;
    this.listener = (problem) => {
      listener(problem);
      before?.(problem);
    };
    try {
      return work();
    } finally {
      this.listener = before;
    }
  }
}
