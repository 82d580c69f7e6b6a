// The one sentence that a verdict opens with. It decides nothing, and says no more than the claims under it.
// No text of the owner's goes into that of a pass, since it could be worded to read as the verifier's.
import { counted, countedEntries } from "../log/claims.js";
import type { FileFacts, Verdict } from "./library.js";

export function summaryOf(verdict: Verdict): string {
  if (verdict.ok) return summaryOfPass(verdict);
  if (isOneLine(verdict)) return verdict.problems[0]?.message ?? "";
  if (verdict.status === "failed") return `${faultOf(verdict)}, so do not rely on ${verdict.file ? "it" : "this"}.`;
  return "Something that the check needs is missing or unreadable, so nothing is proven either way.";
}

/** A lone problem that the reader can likely mend needs no summary. */
export const isOneLine = ({ problems: [first, second] }: Verdict): boolean =>
  first !== undefined && !second && (first.kind !== "failed" || first.code === "wrong_key");

function faultOf({ problems, files = [], file }: Verdict): string {
  const has = (...codes: string[]) => problems.some(({ code }) => codes.includes(code));
  const passed = files.filter(({ ok }) => ok).length;
  if (has("fork")) return "This key has signed two histories that cannot both be true";
  if (passed > 0) return `Only ${passed} of the ${files.length} files passed`;
  if (file && has("document_edited", "page_edited")) return `This ${nameOf(file)} is not as it was signed`;
  return "A check did not hold, for the reason below";
}

function summaryOfPass(verdict: Verdict): string {
  const { file, files = [], place, checked, successions = [], verifier_key: followedTo } = verdict;
  const anchors = `the anchors ${place === "folder" ? "in the folder" : `on ${place}`}`;
  const isFollowed = Boolean(followedTo) && successions.length > 0;
  const key = `the key that you gave${isFollowed ? " or a successor of it" : ""}`;
  if (files.length === 0) {
    const log = `a log of ${countedEntries(checked?.consistency ?? 0)}`;
    const end = successions.length > 0 && !isFollowed ? ", until that key was replaced" : "";
    return `Signed with ${key}, ${anchors} show ${log} that only ever grew${end}.`;
  }
  const lone = files.length === 1 ? file : undefined;
  // Of an earlier key's file only the entries are vouched for, and those are in the claims.
  const shown = lone && !isFollowed ? shownBy(lone) : undefined;
  const signed = lone
    ? `This ${nameOf(lone)} ${lone.kind === "tlog-proof" ? "leads to a log" : "was"} signed with ${key}`
    : `Each of the ${files.length} files holds under ${key}`;
  const compared = place
    ? `${lone ? "it agrees" : "they agree"} with ${anchors}, as far as those go`
    : `${lone ? "it was" : "they were"} not compared with any published copy of the log`;
  return `${signed}${shown ? `, and ${shown}` : ""}; ${compared}.`;
}

const NAMES: Partial<Record<FileFacts["kind"], string>> = { "tlog-proof": "proof", decision: "proof of a decision" };
const nameOf = ({ kind }: FileFacts) => NAMES[kind] ?? kind;

type Register = NonNullable<FileFacts["register"]>;

/** "Verified" alone could be read as "all was done in time". */
function unfinished(register: Register | undefined): string {
  if (register?.open) return `, under a request that is still open${register.late ? " past its deadline" : ""}`;
  return register?.late ? ", under a request whose deadline was missed" : "";
}

/** A step that is left out could reopen a request that the others show as met. */
function deadlinesOf({ requests, met, late, complete }: Register): string {
  const standing = complete || met === 0 ? "proven met" : "met by the steps shown";
  return `${counted(requests, "request")}, with ${counted(met, "deadline")} ${standing} and ${late} missed by its own dates`;
}

function shownBy(file: FileFacts): string | undefined {
  const { kind, records = [], record, register, decision, replayed_status: status } = file;
  const erased = counted(typeof records === "number" ? records : records.length, "record");
  if (kind === "certificate") return `shows that its signer logged the erasure of ${erased}${unfinished(register)}`;
  if (kind === "report") {
    const listed = register?.requests ? deadlinesOf(register) : `the logged erasure of ${erased}`;
    const mayLack = register && !register.complete ? ", but is not proven to show every request and step" : "";
    return `lists ${listed}${mayLack}`;
  }
  if (decision) return `names ${counted(decision.used.length, "record")} logged before the decision`;
  if (kind === "tlog-proof") return "shows that one entry is in that log";
  if (kind !== "disclosure") return undefined;
  if (record?.tombstone) return "shows that its signer logged the erasure of one record";
  const since = status && status !== "active" ? `, last logged as ${status === "forgotten" ? "erased" : status}` : "";
  return `shows one record of the signer's log${since}`;
}
