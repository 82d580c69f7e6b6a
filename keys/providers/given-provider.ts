import { randomBytes, timingSafeEqual } from "node:crypto";
import pTimeout from "p-timeout";
import { badInput, MemsealError } from "../../base/error.js";
import { entryOf } from "../../base/maps.js";
import type { Epoch, Lock } from "../lock.js";
import { KEY_BYTES } from "../seal.js";
import { providerRefused, providerUnavailable } from "./errors.js";
import type { EpochKey, KeyProvider } from "./provider.js";

const TIMEOUT_SECONDS = 30;
const METHODS = ["create", "unwrap", "list", "destroy"] as const;

/** A transaction cannot wait for a provider. It throws this, and `withEpochs` runs it again. */
export class EpochNeeded extends MemsealError {
  constructor(
    readonly id: string,
    readonly fetch: () => Promise<void>,
  ) {
    super("keys_changed", "Another process has just moved the store to a new key. Try again.");
  }
}

/** Runs `work` again after it fails for want of an epoch. So it must then have had no effect, or `mayRepeat` must say so. */
export async function withEpochs<Result>(
  work: () => Result | Promise<Result>,
  mayRepeat = () => true,
): Promise<Result> {
  let missing: string | undefined;
  for (;;) {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof EpochNeeded && mayRepeat())) throw error;
      if (error.id === missing) throw epochGone(error);
      // Another `shred` may have destroyed it meanwhile, and then the store is under a later one.
      await error.fetch().catch((failure) => {
        if (failure.code !== "epoch_missing") throw failure;
        missing = error.id;
      });
    }
  }
}

const isTime = (time: unknown): time is Date => time instanceof Date && Number.isFinite(time.getTime());

const epochGone = ({ id }: EpochKey) =>
  new MemsealError(
    "epoch_missing",
    `The key provider does not have the key ${id}. Either it is another provider than the store's, or this is an earlier copy or backup that \`memseal shred\` has shut.`,
  );

/** A provider with the last locks that it gave, so that it is asked once for each epoch. */
export class GivenProvider {
  readonly #provider: KeyProvider;
  /** The last that was fetched and the last that was made, of which either may be in force. */
  #locks: { fetched?: Lock; made?: Lock } = {};
  readonly #fetching = new Map<string, Promise<void>>();

  private constructor(provider: KeyProvider) {
    this.#provider = provider;
  }

  static async of(given: string | KeyProvider): Promise<GivenProvider> {
    if (typeof given === "string") {
      const { providerNamed } = await import("./named.js");
      return new GivenProvider(await providerNamed(given));
    }
    if (METHODS.every((method) => typeof given?.[method] === "function")) return new GivenProvider(given);
    throw badInput(`A key provider is a URI, or an object with ${METHODS.join(", ")}.`, "bad_key_provider");
  }

  /** Where its keys lie, if that is on this machine. */
  get folder(): string | undefined {
    return (this.#provider as { folder?: string }).folder;
  }

  lockFor(epoch: Epoch): Lock {
    const fits = (lock: Lock) => lock.epoch?.id === epoch.id && Buffer.compare(lock.epoch.wrapped, epoch.wrapped) === 0;
    const lock = Object.values(this.#locks).find(fits);
    if (lock) return lock;
    const { id } = epoch;
    const fetch = () => this.#fetch(epoch).finally(() => this.#fetching.delete(id));
    throw new EpochNeeded(id, () => entryOf(this.#fetching, id, fetch));
  }

  /** Makes an epoch's key, and sees it give back what it wrapped before anything rests on that. */
  async newLock(id: string): Promise<Lock & { epoch: Epoch }> {
    const key = randomBytes(KEY_BYTES);
    const { wrapped, ref } = await this.#ask((signal) => this.#provider.create(id, Buffer.from(key), signal));
    const epoch = { id, ref, wrapped };
    if (!timingSafeEqual(await this.#unwrap(epoch), key))
      throw providerRefused("It gave back other bytes than it wrapped.");
    this.#locks.made = { key, epoch };
    return { key, epoch };
  }

  async list(prefix: string): Promise<{ ids: string[]; now: number }> {
    const { ids, now } = await this.#ask((signal) => this.#provider.list(prefix, signal));
    if (!Array.isArray(ids) || !isTime(now)) throw providerRefused("Its list lacks the ids or the time.");
    return { ids: ids.filter((id) => id.startsWith(prefix)), now: now.getTime() };
  }

  /** Undefined once the key is gone, or else when it is due to go. */
  async destroy({ id, ref }: EpochKey): Promise<number | undefined> {
    const due = await this.#ask((signal) => this.#provider.destroy({ id, ref }, signal));
    if (due !== undefined && !isTime(due)) throw providerRefused("It did not say whether a key is gone.");
    return due?.getTime();
  }

  async #fetch(epoch: Epoch): Promise<void> {
    this.#locks.fetched = { key: await this.#unwrap(epoch), epoch };
  }

  async #unwrap({ id, ref, wrapped }: Epoch): Promise<Uint8Array> {
    const key = await this.#ask((signal) => this.#provider.unwrap({ id, ref }, wrapped, signal));
    if (key === undefined) throw epochGone({ id });
    if (key.length !== KEY_BYTES) throw providerRefused("It gave back other bytes than it wrapped.");
    return key;
  }

  async #ask<Answer>(call: (signal: AbortSignal) => Promise<Answer>): Promise<Answer> {
    const waiting = new AbortController();
    const message = providerUnavailable(`It did not answer within ${TIMEOUT_SECONDS} seconds.`);
    try {
      return await pTimeout(call(waiting.signal), { milliseconds: TIMEOUT_SECONDS * 1000, message });
    } catch (error) {
      waiting.abort();
      if (error instanceof MemsealError) throw error;
      throw providerUnavailable(`It failed with: ${error instanceof Error ? error.message : String(error)}`, error);
    }
  }
}
