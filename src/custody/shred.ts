// Begins a new epoch, and destroys the old ones. To destroy the wrong one loses a store, so each doubt stops it.

import * as z from "zod";
import { badInput, MemsealError, type OptionSpeller } from "../../base/error.js";
import { parse } from "../../base/parse.js";
import { atOpening } from "../../base/wording.js";
import { EPOCH_ID } from "../../keys/providers/epoch-id.js";
import { GivenProvider } from "../../keys/providers/given-provider.js";
import type { KeyProvider } from "../../keys/providers/provider.js";
import { isoTime } from "../ledger/entry.js";
import { DAY_MS } from "../search/document.js";
import { type EpochChange, Epochs, familyOf, type KnownEpoch, logEpochs, newEpochId } from "../store/keys/epochs.js";
import { identityOf, isSameDatabase } from "../store/keys/identity.js";
import { newestKeyParts } from "../store/keys/key-parts.js";
import { rotateMaster } from "../store/keys/rotation.js";
import { erasedUnshut, shuttingOf } from "../store/keys/shut.js";
import { custodyOf } from "../store/parts.js";
import type { Reader } from "../store/reader.js";
import { storeDamaged } from "../store/sqlite/database.js";
import type { Store } from "../store/store.js";

const shredInput = z.strictObject({ keepDays: z.int().min(0).max(36_500).optional(), adopt: z.boolean().optional() });

export interface ShredOptions {
  /** How long an epoch is kept once it is retired, and so how old a copy can be restored. Give it once: it is stored. */
  keepDays?: number;
  /** Says that no other copy of this database is in use, so that it may destroy the epochs which another made or used. */
  adopt?: boolean;
  /** A provider that the store has left, and that still has epochs of it. */
  formerProvider?: string | KeyProvider;
}

/** An epoch that still opens the copies made under it. */
export interface KeptEpoch {
  id: string;
  /** It is too young, the newest key part needs it, the provider takes its time, or it is in another provider. */
  why: "keep_days" | "key_part" | "provider_delay" | "former_provider";
  /** When a `shred` can next bring it closer to its end. */
  until?: string;
  /** The number of the key part that needs it. */
  keyPart?: number;
}

export interface Shredding {
  /** The epoch that was begun. None is for a store that has left its provider. */
  epoch?: string;
  keepDays: number;
  destroyed: string[];
  kept: KeptEpoch[];
  /** Whether every erasure so far is shut in every earlier copy. */
  purged: boolean;
  /** A keyring file that the store no longer uses. It opens earlier copies until it is deleted. */
  leftKeyring?: string;
}

/** What one provider has of this store. */
interface Holding {
  provider: GivenProvider;
  families: string[];
  unknown: string[];
  now: number;
}

function epochsOf(store: Store): Epochs {
  const epochs = store.read(Epochs.of);
  if (!epochs.isWhole) throw storeDamaged("An entry about the store's epochs does not open.", "record_damaged");
  return epochs;
}

const log = (store: Store, change: EpochChange) => store.write((writer) => logEpochs(writer, change));
const adoptOption = (option: OptionSpeller) => atOpening(option, "adopt: true", "--adopt moved");

/** A provider that lacks a key may just be the wrong one. So it answers only for families that it is seen to have had. */
async function holdingOf(provider: GivenProvider, epochs: Epochs, own?: string): Promise<Holding> {
  const holding: Holding = { provider, families: [], unknown: [], now: 0 };
  for (const family of new Set(epochs.living.map(({ id }) => familyOf(id)))) {
    const { ids, now } = await provider.list(`${family}-`);
    const members = epochs.living.filter(({ id }) => familyOf(id) === family);
    const wereAllDue = members.every(({ goneBy = Infinity }) => goneBy <= now);
    holding.now = now;
    if (family !== own && !ids.some((id) => epochs.has(id)) && !(own === undefined && wereAllDue)) continue;
    holding.families.push(family);
    holding.unknown.push(...ids.filter((id) => EPOCH_ID.test(id) && !epochs.has(id)));
  }
  return holding;
}

const notTheOriginal = (path: string) =>
  new MemsealError(
    "adopt_needed",
    (option) =>
      `${path} is not the file that these epochs were made for, and its original may still need them. Nothing was changed. If it has taken that one's place for good, say so once with ${adoptOption(option)}.`,
  );

const othersInUse = (ids: string[]) =>
  new MemsealError(
    "adopt_needed",
    (option) =>
      `Another copy of this database has made the epochs ${ids.join(", ")}, and may be in use. Nothing was destroyed. If no other copy is needed, say so once with ${adoptOption(option)}.`,
  );

/** The new key is logged before it is made, and is in force before any other is destroyed. */
async function beginEpoch(store: Store, provider: GivenProvider, family: string): Promise<string> {
  const planned = newEpochId(family);
  await log(store, { planned });
  const lock = await provider.newLock(planned);
  const { now } = await provider.list(planned);
  const rotate = () =>
    rotateMaster(store, (keyring) => ({ ...keyring, lock }), {
      keepsBuckets: true,
      alongside: (writer) => logEpochs(writer, { in_use: { id: planned, ref: lock.epoch.ref }, now }),
    });
  // An anchoring could not stop halfway to fetch the new key.
  await store.leases.exclusively("l3", rotate);
  return planned;
}

/** By the id of the epoch that it was written under. */
const sparedKeyParts = (store: Reader, epochs: Epochs) =>
  new Map(newestKeyParts(store).map((keyPart) => [epochs.inUseAt(keyPart), keyPart]));

function whyKept(epoch: KnownEpoch, keyPart: number | undefined, keepDays: number, now: number): KeptEpoch | undefined {
  const { id, retiredAt = now, goneBy } = epoch;
  if (goneBy !== undefined) return undefined;
  if (keyPart !== undefined) return { id, why: "key_part", keyPart };
  const due = retiredAt + keepDays * DAY_MS;
  return due > now ? { id, why: "keep_days", until: isoTime(due) } : undefined;
}

async function destroyDue(store: Store, { provider, families }: Holding, keepDays: number) {
  const { now } = await provider.list(`${families[0]}-`);
  const inUse = custodyOf(store).keyring.lock?.epoch?.id;
  const epochs = epochsOf(store);
  const spared = store.read((reader) => sparedKeyParts(reader, epochs));
  const retired = epochs.living.filter(({ id }) => id !== inUse && families.includes(familyOf(id)));
  const kept = retired.flatMap((epoch) => whyKept(epoch, spared.get(epoch.id), keepDays, now) ?? []);
  const due = retired.filter((epoch) => !kept.some(({ id }) => id === epoch.id));
  const [destroyed, doomed] = [[] as string[], {} as Record<string, number>];
  const unasked = due.filter(({ goneBy }) => goneBy === undefined);
  if (unasked.length > 0) await log(store, { doomed: Object.fromEntries(unasked.map(({ id }) => [id, now])) });
  try {
    for (const epoch of due) {
      const goneBy = await provider.destroy(epoch);
      if (goneBy === undefined) destroyed.push(epoch.id);
      else kept.push({ id: epoch.id, why: "provider_delay", until: isoTime(goneBy) });
      if (goneBy !== undefined && goneBy !== epoch.goneBy) doomed[epoch.id] = goneBy;
    }
  } finally {
    if (destroyed.length + Object.keys(doomed).length > 0) await log(store, { doomed, destroyed });
  }
  return { destroyed, kept };
}

/** Logs what the providers show, and what the owner has said. Throws, having changed nothing, in a restored copy. */
async function takeStock(store: Store, holdings: Holding[], { keepDays, adopt }: ShredOptions): Promise<void> {
  const { path } = custodyOf(store).files;
  const [epochs, identity] = [epochsOf(store), identityOf(path)];
  const isOwn = (family: string) => isSameDatabase(epochs.owners.get(family), identity);
  if (!adopt && !holdings.every(({ families }) => families.every(isOwn))) throw notTheOriginal(path);
  for (const { families, unknown, now } of holdings) {
    if (adopt) await log(store, { found: unknown, owns: { families, identity }, now });
    else if (unknown.length > 0) await log(store, { found: unknown });
  }
  if (keepDays !== undefined && keepDays !== epochs.keepDays) await log(store, { keep_days: keepDays });
}

async function holdingsOf(store: Store, former: GivenProvider | undefined): Promise<Holding[]> {
  const { provider, keyring } = custodyOf(store);
  const [epochs, inUse] = [epochsOf(store), keyring.lock?.epoch?.id];
  const own = provider && inUse ? [await holdingOf(provider, epochs, familyOf(inUse))] : [];
  if (!former) return own;
  const left = await holdingOf(former, epochs);
  const families = left.families.filter((family) => !own[0]?.families.includes(family));
  if (families.length > 0) return [...own, { ...left, families }];
  throw badInput("The former provider has no epoch of this store that is still to be destroyed.", "bad_key_provider");
}

function nothingToShred(epochs: Epochs): MemsealError {
  if (epochs.living.length === 0) {
    const cure = "`memseal rekey` shuts out older keyrings, and with --new-key-provider moves the keys to a provider.";
    return new MemsealError("no_key_provider", `The store has no key provider, and so no epoch to destroy. ${cure}`);
  }
  return badInput(
    (option) => `The store has left its key provider. Name that with ${option("formerProvider")}.`,
    "no_key_provider",
  );
}

async function shredAlone(store: Store, options: ShredOptions, former: GivenProvider | undefined): Promise<Shredding> {
  await store.followKeys();
  const { provider, keyring } = custodyOf(store);
  const known = epochsOf(store);
  if (!provider && (!former || known.living.length === 0)) throw nothingToShred(known);
  const keepDays = options.keepDays ?? known.keepDays;
  if (keepDays === undefined) {
    throw badInput(
      (option) =>
        `Say once with ${option("keepDays")} for how many days an old key is kept. A copy of the database that is older cannot be restored.`,
      "keep_days_needed",
    );
  }
  const holdings = await holdingsOf(store, former);
  await takeStock(store, holdings, options);
  // Even if another copy is about, so that this one needs no key which that one might destroy.
  const inUse = keyring.lock?.epoch?.id;
  const epoch = provider && inUse ? await beginEpoch(store, provider, familyOf(inUse)) : undefined;
  const isHeld = ({ id }: KnownEpoch) => holdings.some(({ families }) => families.includes(familyOf(id)));
  const { living } = epochsOf(store);
  const foreign = living.filter((one) => one.isForeign && isHeld(one));
  if (foreign.length > 0) throw othersInUse(foreign.map(({ id }) => id));

  const result: Omit<Shredding, "purged"> = { ...(epoch && { epoch }), keepDays, destroyed: [], kept: [] };
  for (const holding of holdings) {
    const { destroyed, kept } = await destroyDue(store, holding, keepDays);
    result.destroyed.push(...destroyed);
    result.kept.push(...kept);
  }
  for (const { id } of living.filter((one) => !isHeld(one))) result.kept.push({ id, why: "former_provider" });
  const isOffDisk = (await store.purge()) !== "reader";
  return store.read((reader) => {
    const shutting = shuttingOf(reader);
    const { leftKeyring } = shutting;
    return {
      ...result,
      purged: isOffDisk && erasedUnshut(reader, shutting) === 0,
      ...(leftKeyring && { leftKeyring }),
    };
  });
}

export async function shred(store: Store, { formerProvider, ...given }: ShredOptions = {}): Promise<Shredding> {
  const options = parse(shredInput, given);
  const former = formerProvider === undefined ? undefined : await GivenProvider.of(formerProvider);
  // With backups and moves too, so that a key part is under the epoch that the log says.
  return store.leases.exclusively("backup", () => shredAlone(store, options, former));
}
