import type { RecordContent } from "../records/model.js";
import { coverage, type Query } from "../search/query.js";

const REPLY_LENGTH = 240;
const TURN_START = /^(?=(?:user|human|assistant|agent|ai|bot|model|tool) ?:)/im;
const USER_TURN = /^(?:user|human) ?:/i;
const REPLY_LABEL = /^(?:assistant|agent|ai|bot|model|tool) ?: */i;
const SENTENCE_END = /(?<=[.!?])\s+|(?<=[。！？])|\n+/;

/** Keeps the sentence that answers the query best. */
function shortened(reply: string, query: Query): string {
  if (reply.length <= REPLY_LENGTH) return reply;
  const label = REPLY_LABEL.exec(reply)?.[0] ?? "";
  const sentences = reply.slice(label.length).trim().split(SENTENCE_END);
  const shares = sentences.map((sentence) => coverage(query, sentence).share);
  const best = shares.indexOf(shares.reduce((most, share) => Math.max(most, share)));
  const sentence = sentences[best] ?? "";
  const kept = sentence.slice(0, REPLY_LENGTH).replace(/[\ud800-\udbff]$/, "");
  const goesOn = kept !== sentence || best < sentences.length - 1;
  return `${label}${best > 0 ? "… " : ""}${kept}${goesOn ? " …" : ""}${reply.endsWith("\n") ? "\n" : ""}`;
}

/** A reply is a turn labelled as one, or an unlabelled text that an agent wrote or whose `meta.role` is `assistant`. */
export function compacted({ text, origin, meta }: RecordContent, query: Query): string {
  const byAgent = meta?.role === undefined ? origin === "agent" : meta.role === "assistant";
  const isReply = (turn: string) => REPLY_LABEL.test(turn) || (byAgent && !USER_TURN.test(turn));
  return text
    .split(TURN_START)
    .map((turn) => (isReply(turn) ? shortened(turn, query) : turn))
    .join("");
}
