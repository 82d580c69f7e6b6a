// What an erasure tells its caller.
import { withoutUndefined } from "../../../base/json.js";
import type { HiddenKind } from "../../ledger/entry.js";
import type { PurgeWait } from "../../store/keys/shut.js";
import type { Reading } from "../context.js";
import type { NamedParty } from "../transfer/export.js";
import type { Published } from "./published.js";
import { isCallers, type Reach } from "./reach.js";

export interface ForgetResult {
  /** The ids of the records erased or, in a dry run, of those that would be. */
  erased: string[];
  /** For the owner: how many decisions, and how many replies, went besides. */
  decisions?: number;
  replies?: number;
  /** How many subjects and sources went with them. An agent is given 0, since hidden records can keep a name. */
  parties: number;
  /** Whether no copy of the database opens it any more with a key that the keyring or a provider has. False in a dry run. */
  purged: boolean;
  /** Why it is not purged yet: another process is reading, the keyring cannot be replaced, or it takes a `shred`, a rotation or the `removal` of a former store's keyring. */
  waitsFor?: PurgeWait;
  /** False if there was nothing to forget. */
  matched: boolean;
  dryRun: boolean;
  /** The id of the request's entry in the log. */
  erasure?: string;
  requestId?: string;
  /** Records that derive from the erased ones, and stay. */
  derived: string[];
  /** Other versions and exact copies that stay. */
  versions?: string[];
  /** Records about others that stay, and keep the subject's name as a source. */
  sourced?: string[];
  /**
   * For the owner of a scope: records of other scopes derive from these, and stay, with any name that they inherit. Only
   * the owner of the whole store can forget them.
   */
  leftElsewhere?: true;
  /** Names that have lost their last record, and stay because they are slashed or have spent budget. */
  namesKept?: NamedParty[];
  /** The collections in which records meet the filter and stay. A `collection` in the filter takes them. */
  collectionsLeft?: { collection: string; records: number }[];
  /** Fields of the filter that no record has. */
  unknownFields?: string[];
  /** Other subjects and sources whose names look like the one given, and that stay. */
  lookAlikes?: NamedParty[];
  /** A backup's key part may still hold keys that have been destroyed here. A new backup to its file replaces it. */
  keyPartStale?: true;
  /** Ids that were asked for, and are unknown or already forgotten. */
  notFound?: string[];
  /** In a subject's dry run: records that stay, and have the name in any field or in the reason for a change. */
  mentions?: string[];
  /** In a subject's dry run: other subjects and sources that have the name in their own, a hold's matter or a reason. */
  mentionedWith?: NamedParty[];
  /** For the owner, if any of their ciphertext was published. It stays there, and no key in the store opens it. */
  published?: Published[];
  /**
   * Some entry did not open, so the lists of what stays may be short. If it is a record that was named by its id, its
   * exact copies could not be looked for.
   */
  metDamage?: true;
}

export const idsOf = ({ store: { catalog } }: Reading, seqs: number[]) =>
  seqs.filter((seq) => !catalog.isHidden(seq)).map((seq) => catalog.idOf(seq));

export function countHidden(context: Reading, seqs: number[]): Pick<ForgetResult, "decisions" | "replies"> {
  const count = (kind: HiddenKind) =>
    seqs.filter((seq) => context.store.catalog.hiddenKind(seq) === kind && isCallers(context, seq)).length || undefined;
  return withoutUndefined({ decisions: count("decision"), replies: count("reply") });
}

export const leftBy = (context: Reading, { derived, versions = [], sourced = [], leftElsewhere }: Reach) => ({
  derived: idsOf(context, derived),
  ...(versions.length > 0 && { versions: idsOf(context, versions) }),
  ...(sourced.length > 0 && { sourced: sourced.map((seq) => context.store.catalog.idOf(seq)) }),
  ...(leftElsewhere && { leftElsewhere }),
});
