import type * as z from "zod";
import { parse } from "../../base/parse.js";
import { type Context, commit } from "../records/context.js";
import {
  type Conflict,
  type Contradiction,
  checkConflict,
  conflictInput,
  contradictions,
  contradictionsInput,
} from "../records/versions/conflicts.js";
import { correct, correctInput } from "../records/versions/correct.js";
import {
  factInput,
  historyOf,
  revert,
  revertInput,
  type SupersessionReport,
  supersessionReport,
  timelineOf,
} from "../records/versions/history.js";
import { type Rederivation, rederive } from "../records/versions/rederive.js";
import { retractInput, retractLineage } from "../records/versions/retract.js";
import { type Routing, route, routeInput } from "../records/versions/route.js";
import { type MemoryRecord, viewOf } from "../records/view.js";
import { draftWithHooks } from "../records/write/draft.js";
import type { WriteResult } from "../records/write/write.js";
import { forOwner } from "./access.js";
import { idInput } from "./records.js";
import { type ScopeOptions, scopeOf } from "./scope.js";

export type CorrectOptions = Omit<z.input<typeof correctInput>, "id" | "text">;

export function versionMethods(context: Context) {
  const { store } = context;
  return {
    /** Supersedes a record, and invalidates all that derives from it. */
    async correct(id: string, text: string, options: CorrectOptions = {}): Promise<WriteResult> {
      const input = parse(correctInput, { ...options, id, text });
      return commit(context, () => correct(context, input));
    },

    /** Every version of a record, earlier and later, in order of validity. */
    async timeline(id: string): Promise<MemoryRecord[]> {
      return store.read(() =>
        timelineOf(context, parse(idInput, { id }).id).map((version) => viewOf(context, version)),
      );
    },

    /** Every version of a key, in order of validity. */
    async history(key: string, options: Omit<z.input<typeof factInput>, "key"> = {}): Promise<MemoryRecord[]> {
      const fact = parse(factInput, { ...options, key });
      return store.read(() => historyOf(context, fact).map((version) => viewOf(context, version)));
    },

    /** Appends a copy of the value that was current before. */
    async revert(key: string, options: Omit<z.input<typeof revertInput>, "key"> = {}): Promise<WriteResult> {
      const input = parse(revertInput, { ...options, key });
      return commit(context, () => revert(context, input));
    },

    /** Tells whether a sentence asserts, corrects, reverts or echoes, and writes accordingly. */
    async route(text: string, options: Omit<z.input<typeof routeInput>, "text"> = {}): Promise<Routing> {
      const input = parse(routeInput, { ...options, text });
      const { policy: _policy, previousTurn: _turn, dryRun, ...fields } = input;
      const draft = await draftWithHooks(context, fields);
      return commit(context, () => route(context, input, draft), dryRun);
    },

    /** The current records that a text would contradict. Nothing is written. */
    async checkConflict(text: string, options: Omit<z.input<typeof conflictInput>, "text"> = {}): Promise<Conflict[]> {
      return checkConflict(context, parse(conflictInput, { ...options, text }));
    },

    /** Pairs of current records that contradict each other. */
    async contradictions(options: z.input<typeof contradictionsInput> = {}): Promise<Contradiction[]> {
      return contradictions(context, parse(contradictionsInput, options));
    },

    /** How many writes each rule of versions has decided. */
    async supersessionReport(options: ScopeOptions = {}): Promise<SupersessionReport> {
      return store.read(() => supersessionReport(context, scopeOf(context, options)));
    },

    ...forOwner(context, {
      /** Invalidates a source's records and all that derives from them. */
      async retractLineage(
        source: string,
        options: Omit<z.input<typeof retractInput>, "source"> = {},
      ): Promise<{ invalidated: string[] }> {
        const input = parse(retractInput, { ...options, source });
        return commit(context, () => retractLineage(context, input));
      },

      /** Writes invalidated records again against the corrected values, and skips those that it cannot change. */
      async rederive(options: ScopeOptions = {}): Promise<Rederivation> {
        return rederive(context, scopeOf(context, options));
      },
    }),
  };
}
