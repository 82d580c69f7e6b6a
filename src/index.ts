export type { AnchorResult, TimestampResult } from "../anchor/anchoring.js";
export type { AnchorAllOptions, AnchorOptions, TimestampOptions } from "../anchor/options.js";
export type { AnchorAllResult } from "../anchor/routine/all.js";
export type { AnchorCheck } from "../anchor/routine/check.js";
export type { DestinationStatus } from "../anchor/routine/overview.js";
export type { AnchorStatus } from "../anchor/status.js";
export { type FailureKind, MemsealError, type OptionSpeller, type Wording } from "../base/error.js";
export type { Json, JsonObject } from "../base/json.js";
export type { EpochKey, KeyProvider } from "../keys/providers/provider.js";
export type { Attribution } from "./audit/attribution.js";
export type { Diagnosis } from "./audit/doctor.js";
export type { Certificate, DecisionProof, Disclosure, Report } from "./audit/documents.js";
export type { EventPage, NotedEvent, StoreEvent } from "./audit/events.js";
export type {
  DecisionProofOptions,
  EventsOptions,
  ProveOptions,
  ReportOptions,
  SampleOptions,
} from "./audit/operations.js";
export type { Provenance } from "./audit/provenance.js";
export type { Repair } from "./audit/repair-store.js";
export type { Sample } from "./audit/sample.js";
export type { Verification } from "./audit/verify-store.js";
export { type BackupCheck, type BackupCheckOptions, checkBackup } from "./custody/check-backup.js";
export { type CombineOptions, combineShares } from "./custody/combine.js";
export type { LegacySplit, NewShares, SplitOptions } from "./custody/legacy.js";
export type { Panic } from "./custody/panic.js";
export {
  type RecoverOptions,
  type Recovery,
  type Rehearsal,
  recoverMemory,
} from "./custody/recover.js";
export type { PassphraseOptions } from "./custody/rekey.js";
export type { Rotation } from "./custody/rotation.js";
export type { KeptEpoch, Shredding, ShredOptions } from "./custody/shred.js";
export type { KeyStatus } from "./custody/status.js";
export type { Succeeded, SucceedOptions } from "./custody/succeed.js";
export type { NewSuccessorKey, Succession, SuccessorKeyOptions } from "./custody/successor.js";
export type { Upkeep, UpkeepOptions } from "./custody/upkeep.js";
export { fence } from "./guard/fence.js";
export type { NewCredential } from "./l3/credential.js";
export type { Status } from "./ledger/entry.js";
export type { Transaction } from "./memory/atomic.js";
export type { Memory } from "./memory/memory.js";
export { type OpenOptions, openMemory } from "./memory/open.js";
export { type Anchoring, type AnchoringOptions, openAnchoring } from "./memory/open-anchoring.js";
export type { Alias } from "./recall/aliases.js";
export type { Bisection } from "./recall/bisect.js";
export type { Conflict, Contradiction } from "./recall/contradictions.js";
export type { RecallOptions } from "./recall/input.js";
export type { AliasOptions, BisectOptions, ContextOptions, Reindexed, ReindexOptions } from "./recall/operations.js";
export type { PackedContext } from "./recall/pack.js";
export type { Hit, SearchResult } from "./recall/recall.js";
export { attest, generateSourceKey, type SourceKey, type Statement } from "./records/attestation.js";
export type { ListedKey, Revocation } from "./records/attested/source-keys.js";
export type { Caller } from "./records/context.js";
export type { Decision, Reply, UsedRecord } from "./records/decisions/decision.js";
export type { DecisionPage } from "./records/decisions/list.js";
export type {
  GetDecisionOptions,
  ListDecisionsOptions,
  RecordDecisionOptions,
} from "./records/decisions/operations.js";
export type { HoldInForce } from "./records/forget/legal-hold.js";
export type {
  ForgetFilter,
  ForgetOptions,
  ForgetSubjectOptions,
  HoldTarget,
  RetentionOptions,
} from "./records/forget/operations.js";
export type { ForgetResult } from "./records/forget/result.js";
export type { RetentionResult } from "./records/forget/retention.js";
export type { GateOptions, Warrant } from "./records/gate-options.js";
export type { Kind } from "./records/kinds.js";
export type { ListOptions, Page, ScopeOptions, Stats } from "./records/list.js";
export type { Attestation } from "./records/model.js";
export type { Refuted, RememberOptions } from "./records/operations.js";
export type { Precaution } from "./records/precautions.js";
export type { AnswerOptions, OpenRequestOptions } from "./records/requests/operations.js";
export type { RegisteredRequest } from "./records/requests/register.js";
export type { HeldRecord } from "./records/review/operations.js";
export { type RevertChallenge, revertCapability } from "./records/versions/authority.js";
export type { SupersessionReport } from "./records/versions/history.js";
export type { CorrectOptions } from "./records/versions/operations.js";
export type { Rederivation } from "./records/versions/rederive.js";
export type { Routing } from "./records/versions/route.js";
export type { MemoryRecord } from "./records/view.js";
export type { NewRecord } from "./records/write/draft.js";
export type { WriteResult } from "./records/write/write.js";
export type { Embedder, EmbedRequest, Reranker } from "./search/meaning/contracts.js";
export { type EndpointOptions, endpointEmbedder } from "./search/meaning/endpoint.js";
export { type LocalEmbedderOptions, localEmbedder, localReranker } from "./search/meaning/local.js";
export type { Cohort } from "./sleep/capacity.js";
export { chatHooks } from "./sleep/chat-model.js";
export type { ConsolidationReceipt, Undoing } from "./sleep/receipts.js";
export type { Reliance } from "./sleep/reliance.js";
export type { SleepReport } from "./sleep/sleep.js";
export type { Backup } from "./store/backup/backup.js";
export type { Problem } from "./store/check/problems.js";
export type { Progress } from "./store/parts.js";
export type { Spending } from "./trust/budget.js";
export type { Credited, Monitoring } from "./trust/credit.js";
export type { Convergence, Grading, Ratification } from "./trust/grade.js";
export type { Slashing } from "./trust/slash.js";
export type { RecordStanding, SourceStanding } from "./trust/standing.js";
