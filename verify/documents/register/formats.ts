// The register's members of a report and a certificate: docs/formats.md, "The register".
import { isCount, isDay } from "../../core/encoding.js";
import { isFlag, isText, isTime, type Of, objectOf, oneOf, orNull } from "../json.js";

export const REQUEST_TYPES = ["erasure", "access", "correction", "restriction"] as const;

/** One request, as all its steps leave it. The dates are the owner's word, fixed since each step was logged. */
export const isRegistered = objectOf({
  request_id: isText,
  /** Tells two scopes' requests of one id apart. Null if the whole store's owner named no scope. */
  scope_token: orNull(isText),
  type: oneOf(...REQUEST_TYPES),
  status: oneOf("open", "extended", "refused", "closed"),
  /** What came of erasing, if that was tried: `held` is a refusal by a legal hold. */
  outcome: orNull(oneOf("erased", "nothing_matched", "held")),
  /** Its first step. */
  seq: isCount,
  /** The earliest that any step states, and never after the first step. Null if none states one. */
  received_at: orNull(isTime),
  /** Its stated receipt was after its first step, so it is never met. */
  misdated: isFlag,
  /** A UTC day, which allows for an extension that was made within the first month. */
  due_by: orNull(isDay),
  extension: orNull(objectOf({ seq: isCount, day: isDay })),
  /** The last entry of the step that closed or refused it. Null while it is open. */
  closing: orNull(objectOf({ seq: isCount, day: isDay })),
  /** By the owner's own dates. `in_time` is not yet "met", which takes a proof of time that the reader trusts. */
  timing: oneOf("in_time", "late", "not_yet_due", "undated", "misdated"),
});
export type Registered = Of<typeof isRegistered>;

/** A request that is open past its day counts as both. `housekeeping` counts the erasures that are of no request. */
export const isRegisterTotals = objectOf({
  requests: isCount,
  open: isCount,
  in_time: isCount,
  late: isCount,
  housekeeping: isCount,
});
export type RegisterTotals = Of<typeof isRegisterTotals>;
