import { isDeepStrictEqual } from "node:util";
import { badInput, MemsealError } from "../../base/error.js";
import { parse } from "../../base/parse.js";
import type { Transaction } from "../memory/atomic.js";
import type { Memory } from "../memory/memory.js";
import { MAX_BATCH, type RememberOptions } from "../records/operations.js";
import type { CorrectOptions } from "../records/versions/operations.js";
import type { WriteResult } from "../records/write/write.js";
import { type Binding, bindingInput, requireUnchanged } from "./bindings.js";

type StagedChange = (transaction: Transaction, idOf: (id: string) => string) => WriteResult;

const placeholder = (position: number) => `staged:${position + 1}`;

/** New records get new ids in every run, so runs are compared by the placeholders that stand for them. */
function withPlaceholders(results: WriteResult[]): WriteResult[] {
  const made = new Map<string, string>();
  for (const [position, { id, outcome }] of results.entries()) {
    if (outcome !== "duplicate") made.set(id, placeholder(position));
  }
  const named = (id: string) => made.get(id) ?? id;
  return results.map((result) => ({
    ...result,
    id: named(result.id),
    invalidated: result.invalidated.map(named),
    ...(result.supersedes && { supersedes: named(result.supersedes) }),
  }));
}

/** Changes that wait in this process's memory until they are applied, all in one transaction. */
export class Stage {
  readonly #memory: Memory;
  readonly #changes: StagedChange[] = [];
  readonly #bindings: Binding[] = [];
  #previewed: WriteResult[] = [];
  #applied = false;

  constructor(memory: Memory) {
    this.#memory = memory;
  }

  /** Returns a placeholder, which later changes of the set can use as the record's id. */
  remember(text: string, options: RememberOptions = {}): string {
    const fields = structuredClone(options);
    return this.#add((transaction, idOf) =>
      transaction.remember(text, { ...fields, derivedFrom: fields.derivedFrom?.map(idOf) }),
    );
  }

  correct(id: string, text: string, options: CorrectOptions = {}): string {
    const fields = structuredClone(options);
    return this.#add((transaction, idOf) => transaction.correct(idOf(id), text, fields));
  }

  /** Refuses the set if any of these records has changed. */
  require(binding: Binding): void {
    this.#bindings.push(parse(bindingInput, binding, "binding"));
  }

  /** What each change would do. After this, `apply` does exactly that or nothing. */
  async preview(): Promise<WriteResult[]> {
    this.#previewed = withPlaceholders(await this.#memory.atomically((each) => this.#run(each), { dryRun: true }));
    return structuredClone(this.#previewed);
  }

  async apply(): Promise<WriteResult[]> {
    this.#requireOpen();
    this.#applied = true;
    try {
      return await this.#memory.atomically((transaction) => this.#requireAsMeant(this.#run(transaction)));
    } catch (error) {
      this.#applied = false;
      throw error;
    }
  }

  #requireAsMeant(results: WriteResult[]): WriteResult[] {
    for (const [position, { outcome, policy, heldFor }] of results.entries()) {
      if (outcome !== "held" && outcome !== "retired") continue;
      const fault = `Change ${position + 1} would be ${outcome} (${heldFor ?? policy})`;
      throw new MemsealError("stage_incomplete", `${fault}, so none was applied.`);
    }
    if (isDeepStrictEqual(withPlaceholders(results).slice(0, this.#previewed.length), this.#previewed)) return results;
    throw new MemsealError("stage_outdated", "The memory has changed since the preview. Preview the set again.");
  }

  #add(change: StagedChange): string {
    this.#requireOpen();
    if (this.#changes.length === MAX_BATCH) throw badInput(`A staged set takes at most ${MAX_BATCH} changes.`);
    this.#changes.push(change);
    return placeholder(this.#changes.length - 1);
  }

  #requireOpen(): void {
    if (this.#applied) throw new MemsealError("stage_applied", "This set has been applied. Stage a new one.");
  }

  #run(transaction: Transaction): WriteResult[] {
    for (const binding of this.#bindings) requireUnchanged(transaction, binding);
    const ids = new Map<string, string>();
    return this.#changes.map((change, position) => {
      try {
        const result = change(transaction, (id) => ids.get(id) ?? id);
        ids.set(placeholder(position), result.id);
        return result;
      } catch (error) {
        if (!(error instanceof MemsealError)) throw error;
        throw error.prefixed(`Change ${position + 1}:`);
      }
    });
  }
}
