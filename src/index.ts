export type { Certificate, Disclosure } from "../verify/disclosure-format.js";
export type { Report } from "../verify/report-format.js";
export type { Attribution } from "./audit/attribution.js";
export type { Diagnosis } from "./audit/doctor.js";
export type { Provenance } from "./audit/provenance.js";
export type { Repair } from "./audit/repair.js";
export type { RetentionResult } from "./audit/retention.js";
export type { Verification } from "./audit/verify-store.js";
export { fence } from "./guard/fence.js";
export type { Status } from "./ledger/entry.js";
export type { Transaction } from "./memory/atomic.js";
export { MemsealError } from "./memory/errors.js";
export type { ForgetOptions, ForgetSubjectOptions } from "./memory/forgetting.js";
export type { KeyStatus } from "./memory/keys.js";
export type { AnchorOptions, AnchorResult, AnchorStatus } from "./memory/l3.js";
export type { Memory } from "./memory/memory.js";
export { type OpenOptions, openMemory } from "./memory/open.js";
export type { ContextOptions } from "./memory/recall.js";
export type { RememberOptions } from "./memory/records.js";
export {
  type CombineOptions,
  combineShares,
  type RecoverOptions,
  type Recovery,
  recoverMemory,
} from "./memory/recover.js";
export { attest, generateSourceKey, type SourceKey, type Statement } from "./records/attestation.js";
export { revertCapability } from "./records/authority.js";
export type { ForgetResult } from "./records/forget.js";
export type { GateOptions, Warrant } from "./records/gate-options.js";
export type { Kind } from "./records/kinds.js";
export type { HoldInForce } from "./records/legal-hold.js";
export type { ListOptions, Page } from "./records/list.js";
export type { Attestation } from "./records/model.js";
export type { Bisection } from "./records/recall/bisect.js";
export type { RecallOptions } from "./records/recall/input.js";
export type { PackedContext } from "./records/recall/pack.js";
export type { Hit, SearchResult } from "./records/recall/recall.js";
export type { MemoryRecord } from "./records/view.js";
export type { WriteResult } from "./records/write.js";
export { endpointEmbedder } from "./search/meaning/endpoint.js";
export { localEmbedder, localReranker } from "./search/meaning/local.js";
export type { Embedder, Reranker } from "./search/meaning/models.js";
export { chatHooks } from "./sleep/chat-model.js";
export type { SleepReport } from "./sleep/sleep.js";
export type { Progress } from "./store/store.js";
