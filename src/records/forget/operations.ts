import type * as z from "zod";
import { parse } from "../../../base/parse.js";
import { doorsOnly, operation } from "../../operations/declare.js";
import { type Context, read } from "../context.js";
import { commitErasure } from "./erase.js";
import { forgetByIds, forgetSubject, forgetWhere } from "./forget.js";
import { forgetInput, forgetSubjectInput, forgetWhereInput } from "./input.js";
import { lookAlikesOf, mentionsOf } from "./leftovers.js";
import { holdInput, holdsInForce, placeHold, releaseHold } from "./legal-hold.js";
import type { ForgetResult } from "./result.js";
import { applyRetention, retentionInput } from "./retention.js";

export type ForgetOptions = Omit<z.input<typeof forgetInput>, "ids">;
export type ForgetFilter = Pick<z.input<typeof forgetWhereInput>, "where" | "scope">;
export type ForgetSubjectOptions = Omit<z.input<typeof forgetSubjectInput>, "subject">;
export type RetentionOptions = Omit<z.input<typeof retentionInput>, "days">;
export type HoldTarget = z.input<typeof holdInput>;

const byFilter = (context: Context, input: z.output<typeof forgetWhereInput>) =>
  commitErasure(context, input.dryRun, (writing) => forgetWhere(writing, input));

export const forgetOperations = {
  /** Destroys the keys of records, with their versions and exact copies and all that memseal made of them. */
  forget: operation({
    summary: "Destroy the keys of records, for good",
    access: "eraser",
    effect: "destructive",
    input: forgetInput,
    tool: {
      set: "default",
      description:
        "Erase records for good, with all their versions, by destroying their keys. Only when the user asks. " +
        "`dry_run` shows what would go.",
      optional: ["ids", "dryRun", "withDerived", "withVersions"],
      idempotent: true,
    },
    run: forgetByIds,
    method: (context, which: string | string[] | ForgetFilter, options: ForgetOptions = {}) =>
      typeof which === "object" && !Array.isArray(which)
        ? byFilter(context, parse(forgetWhereInput, { ...options, ...which }))
        : forgetByIds(context, parse(forgetInput, { ...options, ids: [which].flat() })),
  }),

  forgetWhere: doorsOnly({
    summary: "Destroy the keys of the records that meet conditions, for good",
    access: "eraser",
    effect: "destructive",
    input: forgetWhereInput,
    run: byFilter,
  }),

  /** Destroys the keys of all that is about or by a subject, of all that derives from that, and of the name. */
  forgetSubject: operation({
    summary: "Destroy the keys of all that is about or by a subject, for good",
    access: "owner",
    effect: "destructive",
    input: forgetSubjectInput,
    parameters: (subject: string, options: ForgetSubjectOptions = {}) => ({ ...options, subject }),
    async run(context, input): Promise<ForgetResult> {
      // Both searches run outside the write lock, which would keep every other process waiting for the whole read.
      const { result: lookAlikes, met } = read(context, (reading) =>
        reading.store.notingDamage(() => lookAlikesOf(reading, input.subject, input.scope)),
      );
      const erasure = await commitErasure(context, input.dryRun, (writing) => forgetSubject(writing, input));
      const result: ForgetResult = {
        ...erasure,
        ...(lookAlikes.length > 0 && { lookAlikes }),
        ...(met.size > 0 && { metDamage: true }),
      };
      if (!input.dryRun || input.skipMentions) return result;
      return { ...result, ...read(context, (reading) => mentionsOf(reading, input, new Set(result.erased))) };
    },
  }),

  /** Forgets old superseded versions, events and episodes. It leaves current values, lasting kinds and what is held. */
  applyRetention: operation({
    summary: "Forget old superseded versions, events and episodes",
    access: "owner",
    effect: "destructive",
    input: retentionInput,
    parameters: (days: number, options: RetentionOptions = {}) => ({ ...options, days }),
    run: (context, input) => commitErasure(context, input.dryRun, (writing) => applyRetention(writing, input)),
  }),

  holds: {
    /** Until it is released, every erasure that would take the record, or any of the subject's, is refused. */
    place: operation({
      name: "place_hold",
      summary: "Keep a record or a subject from being erased",
      access: "owner",
      input: holdInput,
      parameters: (target: HoldTarget) => target,
      write: placeHold,
    }),

    release: operation({
      name: "release_hold",
      summary: "Release a legal hold",
      access: "owner",
      input: holdInput,
      parameters: (target: HoldTarget) => target,
      write: (context, target) => context.store.despiteDamage(() => releaseHold(context, target)),
    }),

    list: operation({
      name: "list_holds",
      summary: "List the legal holds in force",
      access: "owner",
      read: (context) => holdsInForce(context),
    }),
  },
};
