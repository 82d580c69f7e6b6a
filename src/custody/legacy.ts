import { rmSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { makeFolder, writeDurably } from "../../base/durable-file.js";
import { MemsealError } from "../../base/error.js";
import * as field from "../../base/fields.js";
import { parse } from "../../base/parse.js";
import { expandPath } from "../../base/paths.js";
import { MAX_SHARES, newLegacySet, setIdOf, withoutLegacy } from "../../keys/legacy.js";
import { dayOf } from "../ledger/entry.js";
import { storedKeyringOf } from "../store/keys/rotation.js";
import { custodyOf } from "../store/parts.js";
import type { Reader } from "../store/reader.js";
import type { Store } from "../store/store.js";
import { type SheetFacts, sheetFor } from "./legacy-sheet.js";
import { type Rotation, rotate } from "./rotation.js";

const count = z.int().min(2).max(MAX_SHARES);
const place = field.name.regex(/^\P{Cc}*$/u, "must be one line");

export const splitInput = z
  .strictObject({
    shares: count.describe("How many shares to make"),
    threshold: count.describe("How many of them open the store"),
    out: field.shortText.optional().describe("Write a printable sheet for each heir to this folder"),
    dataAt: place.optional().describe("For the sheets: where heirs will find the backup's data folder"),
    keysAt: place.optional().describe("For the sheets: where heirs will find the backup's key part"),
  })
  .refine(({ shares, threshold }) => threshold <= shares, {
    path: ["threshold"],
    error: "must not be more than the shares",
  });

export interface NewShares {
  shares: string[];
  set: string;
  threshold: number;
  /** The paths of the sheets. */
  sheets: string[];
  /** The store is under a key provider, so the shares open nothing without that. */
  needsProvider?: true;
}

export type SplitOptions = z.input<typeof splitInput> & {
  /** Hands the shares over. They take effect, and the earlier set ends, only once this has resolved. */
  deliver?(made: NewShares): unknown;
};

export interface LegacySplit extends NewShares, Rotation {
  /** The set that this one ended. */
  revoked?: string;
  /** Shares open only a backup that is made after the split. */
  backupDue: true;
}

const sheetPaths = (folder: string, { set, shares }: SheetFacts) =>
  shares.map((_, index) => join(folder, `share-${index + 1}-of-${shares.length}-${set}.txt`));

/** As `recover` is told of them. */
function anchorPlaces(store: Reader): string[] {
  const anchored = store.outside.journal.trips().filter(({ state }) => state === "anchored");
  const places = anchored.map(({ network, destination }) =>
    network === "folder" ? `--from ${JSON.stringify(destination)}` : `--network ${network}`,
  );
  return [...new Set(places)];
}

/** A store has one set at a time, so a split ends the set before it. */
export async function splitLegacy(
  store: Store,
  { deliver, ...options }: Partial<SplitOptions> = {},
): Promise<LegacySplit> {
  const { shares: wanted, threshold, out, dataAt, keysAt } = parse(splitInput, options);
  const { legacy, shares } = await newLegacySet(wanted, threshold);
  const set = setIdOf(legacy);
  const day = store.read((reader) => dayOf(reader.now()));
  const { verifierKey } = store;
  const needsProvider = custodyOf(store).provider !== undefined;
  const facts = {
    needsProvider,
    set,
    threshold,
    shares,
    day,
    dataAt,
    keysAt,
    verifierKey,
    anchors: store.read(anchorPlaces),
  };
  const sheets = out === undefined ? [] : sheetPaths(expandPath(out), facts);
  const made = { shares, set, threshold, sheets, ...(needsProvider && { needsProvider }) };
  if (out !== undefined) makeFolder(expandPath(out));
  let revoked: string | undefined;
  try {
    // The new shares go out first, so that no failure and no kill can leave the heirs with none.
    for (const [index, sheet] of sheets.entries()) writeDurably(sheet, sheetFor(index + 1, facts));
    await deliver?.(made);
    const rotation = await rotate(store, (keyring) => {
      revoked = keyring.legacy && setIdOf(keyring.legacy);
      return { ...withoutLegacy(keyring), legacy };
    });
    return { ...made, revoked, backupDue: true, ...rotation };
  } catch (error) {
    const tookEffect = storedKeyringOf(store).legacy?.recipient === legacy.recipient;
    if (!tookEffect) {
      for (const sheet of sheets) rmSync(sheet, { force: true });
      throw error;
    }
    // The next use of the store finishes the rotation. To throw would lose the only shares that work.
    const { isProtected } = custodyOf(store);
    return { ...made, revoked, backupDue: true, protected: isProtected, purged: false, keyPartStale: true };
  }
}

export async function revokeLegacy(store: Store): Promise<Rotation & { revoked: string }> {
  let revoked = "";
  const rotation = await rotate(store, (keyring) => {
    if (!keyring.legacy) throw new MemsealError("no_legacy_set", "There is no set of legacy shares to revoke.");
    revoked = setIdOf(keyring.legacy);
    return withoutLegacy(keyring);
  });
  return { revoked, ...rotation };
}
