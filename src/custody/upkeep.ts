// The night's work, made of the operations that an owner could call one by one.
import { existsSync } from "node:fs";
import * as z from "zod";
import type { AnchorAllOptions } from "../../anchor/options.js";
import type { AnchorAllResult } from "../../anchor/routine/all.js";
import { asMemsealError, badInput, gravestOf, MemsealError } from "../../base/error.js";
import { shortText } from "../../base/fields.js";
import { parse } from "../../base/parse.js";
import { expandPath } from "../../base/paths.js";
import { diagnose } from "../audit/doctor.js";
import { counted, countedEntries } from "../audit/finding.js";
import { auditOperations } from "../audit/operations.js";
import { l3Operations } from "../l3/operations.js";
import { libraryOnly } from "../operations/declare.js";
import type { Context } from "../records/context.js";
import { forgetOperations } from "../records/forget/operations.js";
import { sleepOperations } from "../sleep/operations.js";
import { lastBackupOf } from "../store/backup/backup.js";
import { unloggedKeyPartWarning } from "../store/backup/key-part.js";
import { Epochs } from "../store/keys/epochs.js";
import { custodyOf } from "../store/parts.js";
import { keyOperations } from "./operations.js";

/** Erasures come before the backup, and all that writes an entry before the anchors. `doctor` only reads. */
const STEPS = ["verify", "sleep", "retention", "purge", "shred", "backup", "anchor", "doctor"] as const;
type StepName = (typeof STEPS)[number];

const upkeepInput = z.strictObject({
  /** Forget what retention finds older than this. Without it, nothing is forgotten. */
  retentionDays: z.number().min(0).optional(),
  sleep: z.boolean().optional(),
  /** The data folder and the key part. The default is where this machine last backed the store up. */
  backup: shortText.optional(),
  keysTo: shortText.optional(),
  dryRun: z.boolean().optional(),
});

export type UpkeepOptions = z.input<typeof upkeepInput>;

export interface UpkeepStep {
  step: StepName;
  /** `skipped` was not set up or not safe to do. `left` needs a secret that a credential lacks. */
  status: "done" | "planned" | "skipped" | "left" | "failed";
  /** What was done, or why not. */
  message: string;
  warnings?: string[];
  /** For `anchor`, what came of each destination. */
  destinations?: AnchorAllResult["destinations"];
  error?: MemsealError;
}

export interface Upkeep {
  /** False if a step failed. A warning fails none. */
  ok: boolean;
  dryRun: boolean;
  steps: UpkeepStep[];
}

type Outcome = Omit<UpkeepStep, "step" | "status"> & Partial<Pick<UpkeepStep, "status">>;
type Step = (earlier: UpkeepStep[]) => Promise<Outcome> | Outcome;

const skipped = (message: string): Outcome => ({ status: "skipped", message });

export function checkUpkeepOptions(given: UpkeepOptions): UpkeepOptions {
  const options = parse(upkeepInput, given);
  if ((options.backup === undefined) === (options.keysTo === undefined)) return options;
  throw badInput((option) => `Give ${option("backup")} and ${option("keysTo")} together.`);
}

async function runSteps(work: Partial<Record<StepName, Step>>, dryRun = false): Promise<Upkeep> {
  const steps: UpkeepStep[] = [];
  for (const step of STEPS) {
    try {
      const outcome = (await work[step]?.(steps)) ?? { status: "left", message: "It needs the store's keys." };
      steps.push({ step, status: outcome.error ? "failed" : dryRun ? "planned" : "done", ...outcome });
    } catch (cause) {
      const error = asMemsealError(cause);
      steps.push({ step, status: "failed", message: error.message, error });
    }
  }
  return { ok: steps.every(({ error }) => !error), dryRun, steps };
}

type AnchorAll = (options: AnchorAllOptions) => Promise<AnchorAllResult>;

async function anchor(anchorAll: AnchorAll, dryRun?: boolean): Promise<Outcome> {
  const { destinations } = await anchorAll({ all: true, heartbeat: true, dryRun });
  const failures = destinations.flatMap(({ error }) => error ?? []);
  const warnings = destinations.flatMap(({ result, warning }) => result?.warnings ?? warning ?? []);
  const message = `${destinations.length - failures.length} of ${counted(destinations.length, "destination")}.`;
  const kind = gravestOf(failures)?.kind;
  return { message, warnings, destinations, error: kind && new MemsealError("destination_failed", message, kind) };
}

async function verify(context: Context): Promise<Outcome> {
  const { problems, entries } = await auditOperations.verify.methodOn(context)();
  const [first] = problems;
  if (!first) return { status: "done", message: `The store agrees with its signed log of ${countedEntries(entries)}.` };
  const found = `${counted(problems.length, "problem")}. ${first.message} Run \`memseal verify\`.`;
  throw new MemsealError("store_damaged", found);
}

async function sleep(context: Context, { sleep: isWanted = true, dryRun }: UpkeepOptions): Promise<Outcome> {
  if (!isWanted) return skipped("It was turned off.");
  const { drawn, buffered, warnings } = await sleepOperations.sleep.methodOn(context)({ dryRun });
  return { message: `${drawn} of ${counted(buffered, "episode")} drawn.`, warnings };
}

async function retention(context: Context, { retentionDays, dryRun }: UpkeepOptions): Promise<Outcome> {
  if (retentionDays === undefined) return skipped("No number of days was given.");
  const { erased, held } = await forgetOperations.applyRetention.methodOn(context)(retentionDays, { dryRun });
  const kept = held.length > 0 ? ` A legal hold keeps ${held.length} more.` : "";
  return { message: `${counted(erased.length, "record")} ${dryRun ? "due" : "forgotten"}.${kept}` };
}

async function purge({ store }: Context, { dryRun }: UpkeepOptions): Promise<Outcome> {
  if (dryRun) return { message: "Any purge that is owed." };
  const wait = await store.purge();
  if (wait !== "reader" && wait !== "keyring") return { message: "No destroyed key is left on disk." };
  const why = wait === "reader" ? "another program is reading the store" : "the keyring could not be replaced";
  throw new MemsealError("purge_pending", `Destroyed keys may still be on disk, since ${why}.`, "unchecked");
}

async function shred(context: Context, { dryRun }: UpkeepOptions): Promise<Outcome> {
  if (!custodyOf(context.store).provider) return skipped("The store has no key provider.");
  const { keepDays } = context.store.read(Epochs.of);
  if (keepDays === undefined) return skipped("Run `memseal shred --keep-days N` once, to say how long keys are kept.");
  if (dryRun) return { message: `A new epoch, and the end of those retired over ${counted(keepDays, "day")} ago.` };
  const { destroyed, kept } = await keyOperations.shred.methodOn(context)();
  return { message: `${counted(destroyed.length, "epoch")} destroyed, and ${kept.length} kept.` };
}

async function backUp(context: Context, { backup, keysTo, dryRun }: UpkeepOptions): Promise<Outcome> {
  const last = lastBackupOf(context.store);
  const places = backup && keysTo ? { data: expandPath(backup), keys: expandPath(keysTo) } : last;
  if (!places) return skipped("Run `memseal backup` once, and the same places are used.");
  // On a bare mount point, a second key part would lie hidden under the disk, and undo later erasures.
  const gone = [last?.data, last?.keys].find(
    (path) => path && Object.values(places).includes(path) && !existsSync(path),
  );
  if (gone) {
    const message = `${gone} had the last backup, and is not there. Mount its disk, or run \`memseal backup\` once.`;
    throw new MemsealError("destination_missing", message, "unchecked");
  }
  if (dryRun) return { message: `A data part in ${places.data}, and the key part at ${places.keys}.` };
  const made = await keyOperations.backup.methodOn(context)(places.data, { keysTo: places.keys });
  const warnings = made.unlogged ? [unloggedKeyPartWarning(made.keys)] : [];
  return { message: `Wrote ${made.data} and ${made.keys}.`, warnings };
}

function doctor(context: Context): Outcome {
  const findings = diagnose(context, { isVerified: true }).findings.filter(({ level }) => level === "warning");
  const warnings = findings.map(({ message, mend }) => `${message} ${mend}`);
  return { status: "done", message: `${counted(warnings.length, "warning")}.`, warnings };
}

/** For the steps that end an older copy of the keys, which a damaged store may need. */
const unlessDamaged =
  (step: () => Promise<Outcome>): Step =>
  (earlier) =>
    earlier.some(({ step, error }) => step === "verify" && error)
      ? skipped("The store did not verify, so what could recover it is kept as it is.")
      : step();

function upkeep(context: Context, options: UpkeepOptions): Promise<Upkeep> {
  const hasDestination = async () => (await l3Operations.destinations.methodOn(context)()).length > 0;
  const work: Record<StepName, Step> = {
    verify: () => verify(context),
    sleep: () => sleep(context, options),
    retention: () => retention(context, options),
    purge: () => purge(context, options),
    shred: unlessDamaged(() => shred(context, options)),
    backup: unlessDamaged(() => backUp(context, options)),
    anchor: async () =>
      (await hasDestination())
        ? anchor(l3Operations.anchor.methodOn(context), options.dryRun)
        : skipped("No destination is remembered. Run `memseal l3` once with --to or --network."),
    doctor: () => doctor(context),
  };
  return runSteps(work, options.dryRun);
}

/** All that an anchoring credential can do. With no destination that is nothing, and so it fails. */
export const upkeepOfAnchors = (anchorAll: AnchorAll, dryRun?: boolean): Promise<Upkeep> =>
  runSteps({ anchor: () => anchor(anchorAll, dryRun) }, dryRun);

export const upkeepOperations = {
  /** Verifies, sleeps, erases what is due, backs up and anchors. A step that fails is in the result, and the rest go on. */
  upkeep: libraryOnly("whole store", async (context, options: UpkeepOptions = {}) =>
    upkeep(context, checkUpkeepOptions(options)),
  ),
};
