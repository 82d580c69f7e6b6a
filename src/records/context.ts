import { entryOf } from "../../base/maps.js";
import type { Meaning } from "../search/meaning/meaning.js";
import type { SealedIndex } from "../search/sealed-index.js";
import type { Despite } from "../store/admit.js";
import type { Reader } from "../store/reader.js";
import type { Store } from "../store/store.js";
import type { Writer } from "../store/writer.js";
import type { GateOptions } from "./gate-options.js";
import type { Kind } from "./kinds.js";

type Awaitable<Value> = Value | Promise<Value>;

/** How a memory behaves. Hooks run outside transactions, and see text only after redaction. */
export interface Settings {
  /** Names the kind of a text that was given none. If it throws or returns nothing, cue words decide. */
  classify?(text: string): Awaitable<Kind | undefined>;
  /** Supplies a key and its value for a text that was given no key. If it throws, the write lands unkeyed. */
  extractor?(text: string): Awaitable<{ key: string; object?: string } | undefined | null>;
  /** Whether two texts cannot both be true. It is asked about close texts in which words alone show no clash. */
  incompatible?(left: string, right: string): Awaitable<boolean>;
  /** Writes a derived text again for a corrected value. Returns nothing if it cannot. */
  rewrite?(text: string, change: { from: string; to: string }): Awaitable<string | undefined | null>;
  /** Condenses one episode for sleep, or a cluster for consolidation. If it throws or returns nothing, words stay verbatim. */
  summarise?(texts: string[]): Awaitable<string | undefined | null>;
  /** What it takes for a witness to count, wherever the gate is asked. */
  gate?: GateOptions;
  /** Keeps a procedure out of recall, until it is confirmed, once anything that it was used with has changed. */
  holdCoUsed?: boolean;
  /** Makes every way back to an old value need a capability. */
  revertAuthority?: { secret: string } | { publicKey: string };
  /** Retires a restated old value unless it is reaffirmed. On by default. */
  echoGuard?: boolean;
  /** Turns secret redaction off. */
  keepSecrets?: boolean;
  /** Makes a record with neither source nor parent an orphan. */
  strictProvenance?: boolean;
  /** The public keys, in hex, that each named source attests with, besides those in the log. Any other is refused. */
  sourceKeys?: Record<string, string[]>;
  /** Holds every agent write, ignores the switches that weaken the guard, and refuses an unprotected keyring. */
  strict?: boolean;
}

/** Who is calling. With neither field it is the owner of the whole store. */
export interface Caller {
  scope?: string;
  agent?: string;
  /** Lets an agent forget the records that it can see. */
  mayForget?: boolean;
  /** Collections that an agent may read and write, besides those that memseal shares with agents. */
  collections?: string[];
}

/** The ids of one caller's last recall. It lives in memory alone, and every facade for that caller shares it. */
export class LastRecall {
  ids: string[] = [];

  private constructor(private readonly byCaller: Map<string, LastRecall>) {}

  static ofOwner(): LastRecall {
    return new LastRecall(new Map()).of({});
  }

  of({ scope, agent }: Caller): LastRecall {
    return entryOf(this.byCaller, JSON.stringify([scope, agent]), () => new LastRecall(this.byCaller));
  }
}

/** What every function of this room and the rooms above it works on. */
export interface Context<Access = Store> {
  store: Access;
  index: SealedIndex;
  meaning: Meaning;
  settings: Settings;
  /** The settings that strict mode overruled. */
  ignoredSwitches?: string[];
  caller: Caller;
  lastRecall: LastRecall;
  /** When this process last recalled each record. Storing it would make reads write, and would record what was asked. */
  lastSeen: Map<string, number>;
}

/** Who is calling, and how the memory behaves: for what needs no store. */
export type Calling = Pick<Context, "caller" | "settings" | "lastRecall">;

/** The context inside a transaction. */
export type Reading = Context<Reader>;
export type Writing = Context<Writer>;

const MOST_SEEN_KEPT = 100_000;

/** Notes what a recall served. */
export function noteRecalled({ store, lastRecall, lastSeen }: Context, hits: { id: string }[]): void {
  lastRecall.ids = hits.map(({ id }) => id);
  if (lastSeen.size > MOST_SEEN_KEPT) lastSeen.clear();
  const now = store.clock();
  for (const { id } of hits) lastSeen.set(id, now);
}

/** One read transaction. */
export function read<Result>(context: Context, work: (reading: Reading) => Result, despite?: Despite): Result {
  return context.store.read((store) => work({ ...context, store }), { despite });
}

/** At the end of each write, the index seals what has piled up. */
function indexed<Result>(context: Context, work: (writing: Writing) => Result) {
  return (store: Writer): Result => {
    const { size } = store;
    const result = work({ ...context, store });
    context.index.seal(store);
    context.meaning.noticeWrite(size, store.size);
    return result;
  };
}

/** One write transaction. */
export async function commit<Result>(
  context: Context,
  work: (writing: Writing) => Result,
  dryRun = false,
  despite?: Despite,
): Promise<Result> {
  if (dryRun) return context.store.write((store) => work({ ...context, store }), { dryRun, despite });
  return context.store.write(indexed(context, work), { despite });
}

/** As `commit`, for the write of one record, which shares its commit with those that come with it. */
export const commitInGroup = <Result>(context: Context, work: (writing: Writing) => Result): Promise<Result> =>
  context.store.writeInGroup(indexed(context, work));
