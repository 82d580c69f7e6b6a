import type { Meaning } from "../search/meaning/meaning.js";
import type { SealedIndex } from "../search/sealed-index.js";
import type { Store } from "../store/store.js";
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
  /** Makes every way back to an old value need a capability. */
  revertAuthority?: { secret: string } | { publicKey: string };
  /** Retires a restated old value unless it is reaffirmed. On by default. */
  echoGuard?: boolean;
  /** Turns secret redaction off. */
  keepSecrets?: boolean;
  /** Makes a record with neither source nor parent an orphan. */
  strictProvenance?: boolean;
  /** The public keys, in hex, that each named source attests with. An attestation under another is refused. */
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
}

/** What every function of this room and the rooms above it works on. */
export interface Context {
  store: Store;
  index: SealedIndex;
  meaning: Meaning;
  settings: Settings;
  /** The settings that strict mode overruled. */
  ignoredSwitches?: string[];
  caller: Caller;
  /** The ids of this caller's last recall. It lives in memory alone. */
  lastRecall: { ids: string[] };
}

/** One write transaction, at whose end the index seals what has piled up. */
export function commit<Result>(context: Context, work: () => Result, dryRun = false): Result {
  if (dryRun) return context.store.rehearse(work);
  return context.store.write(() => {
    const result = work();
    context.index.seal();
    context.meaning.noticeWrite();
    return result;
  });
}
