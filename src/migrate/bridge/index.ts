import * as z from "zod";
import { badInput, MemsealError } from "../../../base/error.js";
import { name, share } from "../../../base/fields.js";
import { normalize } from "../../../base/normalize.js";
import { parse } from "../../../base/parse.js";
import type { Memory } from "../../memory/memory.js";
import { BridgedCopies, type Copy, type OldHit } from "./copies.js";
import { type BridgeMode, MODES, meanOf, nextMode, readMode, type Thresholds, writeMode } from "./mode.js";

export type { Bridge, BridgeMode, OldHit };

export interface BridgeQuery {
  limit?: number;
  subject?: string;
  scope?: string;
}

export interface BridgeOptions extends Thresholds {
  /** Names the old system. Its copies and the bridge's mode are kept under this name. */
  name: string;
  /** The only way in which the bridge reaches the old system. */
  search(query: string, options: BridgeQuery & { limit: number }): OldHit[] | Promise<OldHit[]>;
  /** Copy every old hit that is `returned` (the default), or only those that are passed to `used`. */
  copy?: "returned" | "used";
  /** In `prefer`, one query in this many still goes to both systems (default: 5). */
  checkEvery?: number;
}

export interface BridgeHit {
  text: string;
  from: "old" | "memseal";
  /** The record in memseal, if there is one. */
  id?: string;
  oldId?: string | number;
  subject?: string;
}

export interface BridgeStatus {
  mode: BridgeMode;
  /** True while `setMode` holds the mode. */
  pinned: boolean;
  /** The mean share of the old system's hits that memseal found too, over the last `pairs` queries in this mode. */
  coverage: number | undefined;
  pairs: number;
  /** Since the bridge was opened: copies made, hits that could not be copied, and failed searches of the old system. */
  copied: number;
  uncopied: number;
  oldFailures: number;
}

const settingsInput = z.object({
  name: z.string().min(1).max(200),
  search: z.function(),
  copy: z.enum(["returned", "used"]).default("returned"),
  checkEvery: z.int().min(1).default(5),
  window: z.int().min(1).default(50),
  assistAt: share.default(0.6),
  preferAt: share.default(0.9),
});
const queryInput = z.strictObject({
  limit: z.int().min(1).default(10),
  subject: name.optional(),
  scope: name.optional(),
});
const oldHits = z.array(z.looseObject({ id: z.union([z.string().min(1), z.number()]), text: z.string() }));

/** Alternates two rankings, because their scores cannot be compared. */
const interleave = <Hit>(first: Hit[], second: Hit[]) =>
  Array.from({ length: Math.max(first.length, second.length) }, (_, at) => [first[at], second[at]])
    .flat()
    .filter((hit) => hit !== undefined);

class Bridge {
  private readonly settings: z.output<typeof settingsInput>;
  private readonly copies: BridgedCopies;
  private readonly offered = new WeakMap<BridgeHit, Copy>();
  private readonly counts = { copied: 0, uncopied: 0, oldFailures: 0 };
  /** The coverage of each recent paired query: numbers, never a query. */
  private shares: number[] = [];
  private queries = 0;

  constructor(
    private readonly memory: Memory,
    private readonly options: BridgeOptions,
  ) {
    this.settings = parse(settingsInput, options);
    if (memory.caller.agent !== undefined) throw new MemsealError("owner_only", "Only the owner can open a bridge.");
    this.copies = new BridgedCopies(memory, this.settings.name);
  }

  /** Answers as the mode says. A memory whose copy was forgotten is withheld in every mode. */
  async recall(query: string, options: BridgeQuery = {}): Promise<BridgeHit[]> {
    const asked = parse(queryInput, options);
    const { mode, pinned } = await readMode(this.memory, this.settings.name);
    const recalled = await this.memory.recall(query, asked);
    const ours = recalled.map(({ id, text, subject }): BridgeHit => ({ text, from: "memseal", id, subject }));
    if (mode === "prefer" && ours.length > 0) {
      this.queries++;
      const isCheckDue = this.queries % this.settings.checkEvery === 0;
      if (!isCheckDue) return ours;
    }

    const old = await this.askOld(query, asked, mode);
    const twin = ({ hit, record, state }: Copy) =>
      ours.find(
        (our) =>
          (state === "current" && our.id === record?.id) || (our.text === hit.text && our.subject === hit.subject),
      );
    for (const copy of old) {
      const id = copy.state === "missing" ? twin(copy)?.id : undefined;
      if (id !== undefined) await this.copies.match(copy, id);
    }
    const wanted = old.filter(({ state }) => state !== "outdated");
    const missed = wanted.filter((copy) => !twin(copy));
    const offer = (copy: Copy) => this.offer(copy, twin(copy)?.id);
    // A copy whose text has changed in the old system gives way to the new text.
    const fresh = ours.filter(({ id }) => !missed.some(({ record }) => record?.id === id));
    const answerIn = {
      shadow: () => old.map(offer),
      assist: () => interleave(missed.map(offer), fresh),
      prefer: () => [...fresh, ...missed.map(offer)],
    };
    const answer = answerIn[mode]().slice(0, asked.limit);

    if (this.settings.copy === "returned") await this.used(answer);
    if (wanted.length > 0) this.shares.push(1 - missed.length / wanted.length);
    if (this.shares.length > this.settings.window) this.shares.shift();
    const next = nextMode(mode, this.shares, this.settings);
    if (next !== mode && !pinned) await this.store(next, false, mode);
    return answer;
  }

  /** Copies the old system's hits among these into memseal, and fills in their ids. */
  async used(hits: BridgeHit[]): Promise<void> {
    for (const hit of hits) {
      const offered = this.offered.get(hit);
      // Looked up again, since it may have been copied, or forgotten, after it was offered.
      const copy = offered && (await this.copies.find(offered.hit, offered.scope));
      if (copy?.state !== "missing") continue;
      try {
        hit.id = await this.copies.write(copy);
        if (hit.id) this.counts.copied++;
      } catch (error) {
        if (!(error instanceof MemsealError && error.kind === "input")) throw error;
        this.counts.uncopied++;
      }
    }
  }

  async status(): Promise<BridgeStatus> {
    const { mode, pinned } = await readMode(this.memory, this.settings.name);
    return { mode, pinned, coverage: meanOf(this.shares), pairs: this.shares.length, ...this.counts };
  }

  /** Holds the bridge in a mode: `shadow` is the way back. With `auto`, coverage decides again from where it is. */
  async setMode(mode: BridgeMode | "auto"): Promise<void> {
    if (mode !== "auto" && !MODES.includes(mode)) throw badInput(`mode: must be auto, ${MODES.join(", ")}.`);
    if (mode !== "auto") return this.store(mode, true);
    const current = await readMode(this.memory, this.settings.name);
    return this.store(current.mode, false);
  }

  private offer(copy: Copy, twinId: string | undefined): BridgeHit {
    const { id: oldId, text, subject } = copy.hit;
    const id = copy.state === "missing" ? twinId : copy.record?.id;
    const hit: BridgeHit = { text, from: "old", id, oldId, subject };
    if (hit.id === undefined) this.offered.set(hit, copy);
    return hit;
  }

  /** Once memseal takes part in answers, it can answer alone while the old system is down. */
  private async askOld(query: string, asked: BridgeQuery & { limit: number }, mode: BridgeMode): Promise<Copy[]> {
    let hits: OldHit[];
    try {
      hits = await this.options.search(query, asked);
    } catch (error) {
      this.counts.oldFailures++;
      if (mode === "shadow") throw error;
      return [];
    }
    if (!oldHits.safeParse(hits).success) throw badInput("search: must return an array of { id, text }.");
    const copies: Copy[] = [];
    for (const hit of hits.slice(0, asked.limit)) {
      const named = hit.subject ?? asked.subject;
      const subject = named && normalize(named);
      // The old system may have ignored the subject that it was asked for.
      if (asked.subject !== undefined && subject !== asked.subject) continue;
      copies.push(await this.copies.find({ ...hit, subject }, asked.scope));
    }
    return copies.filter(({ state }) => state !== "forgotten");
  }

  /** With `from`, it does nothing if the mode was moved or pinned while the query ran. */
  private async store(mode: BridgeMode, pinned: boolean, from?: BridgeMode): Promise<void> {
    const now = await readMode(this.memory, this.settings.name);
    if (from && (now.pinned || now.mode !== from)) return;
    this.shares = [];
    await writeMode(this.memory, this.settings.name, { mode, pinned, step: now.step + 1 });
  }
}

/** Puts memseal beside another memory system, to take over from it gradually. The old system is only ever searched. */
export const createBridge = (memory: Memory, options: BridgeOptions) => new Bridge(memory, options);
