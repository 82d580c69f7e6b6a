import { type Command, Option } from "commander";
import { badInput } from "../../../base/error.js";
import { expandPath } from "../../../base/paths.js";
import { readStart } from "../../../base/small-file.js";
import { decodeText, utf8Decoder } from "../../../base/text.js";
import { LIMITS } from "../../../verify/core/limits.js";
import type { Decision } from "../../records/decisions/decision.js";
import type { DecisionPage } from "../../records/decisions/list.js";
import { addOperation } from "../operation-command.js";
import { count, lines, oneLine, tell } from "../output.js";

function decisionLine({ id, scope, subject, agent, recordedAt, used }: Decision): string {
  const facts = [subject && `about ${subject}`, agent && `by ${agent}`, `used ${count(used.length, "record")}`];
  return oneLine(`${id}  [${scope}] ${recordedAt}  ${facts.filter(Boolean).join(", ")}`);
}

function replyLine({ reply, replyForgotten }: Decision): string {
  if (replyForgotten) return "No reply is kept, since a record that it used is gone.";
  if (!reply) return "No reply is recorded.";
  const digests = [reply.inputDigest && "the prompt", reply.outputDigest && "the answer"].filter(Boolean).join(" and ");
  return oneLine(
    `Reply: ${reply.recordedAt}${reply.model ? `, by ${reply.model}` : ""}${digests && `, with a digest of ${digests}`}.`,
  );
}

const describeDecision = (decision: Decision) =>
  lines(
    decisionLine(decision),
    ...decision.used.map(({ id, then, now }) => `  ${id}  ${then} then, ${now} now`),
    replyLine(decision),
    `It is record ${decision.record}.`,
  );

function describePage({ decisions, next }: DecisionPage): string {
  if (next) tell(`There are more: add --cursor ${next}.`);
  return decisions.map(decisionLine).join("\n") || "No decisions.";
}

/** Every byte counts, a byte order mark too, since a reader will hold this very file against the digest. */
function exactText(file: string): string {
  const bytes = readStart(expandPath(file), LIMITS.promptBytes + 1);
  if (bytes.length > LIMITS.promptBytes) throw badInput(`${file} is too large to be a prompt or an answer.`);
  if (decodeText(bytes) === undefined) throw badInput(`${file} is not UTF-8. Save the text as the model had it.`);
  return utf8Decoder({ keepMark: true }).decode(bytes);
}

export function addDecisionCommands(program: Command): void {
  const decisions = program
    .command("decisions")
    .description("What an agent was served, and digests of its prompt and answer");
  const record: Command = addOperation(decisions, "record_decision", {
    name: "record",
    args: ["id"],
    creates: true,
    run(memory, { id, ...options }) {
      const { inputFile, outputFile } = record.opts();
      const input = inputFile === undefined ? options.input : exactText(inputFile);
      const output = outputFile === undefined ? options.output : exactText(outputFile);
      return memory.decisions.record(id, { ...options, input, output });
    },
    describe: describeDecision,
  })
    .addOption(new Option("--input-file <file>", "the prompt, byte for byte").conflicts("input"))
    .addOption(new Option("--output-file <file>", "the answer, likewise").conflicts("output"));
  addOperation(decisions, "get_decision", { name: "get", args: ["id"], describe: describeDecision });
  addOperation(decisions, "list_decisions", { name: "list", describe: describePage });
}
