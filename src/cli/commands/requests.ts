import type { Command } from "commander";
import type { RegisteredRequest } from "../../records/requests/register.js";
import { addOperations } from "../operation-command.js";
import { lines, listOf, oneLine } from "../output.js";

const OUTCOMES = { erased: "erased", nothing_matched: "nothing matched", held: "a legal hold refused the erasure" };

function requestLine(request: RegisteredRequest): string {
  const { id, scope, type, status, closedOn, outcome, dueBy, late, misdated, subject, reasons = [] } = request;
  const facts = [
    type,
    closedOn ? `${status} on ${closedOn}` : status,
    outcome && OUTCOMES[outcome],
    dueBy ? `due by ${dueBy} (UTC)` : "no date of receipt",
    late && (closedOn ? "LATE" : "OVERDUE"),
    misdated && "RECEIPT DATED AFTER ITS FIRST STEP",
    subject && `about ${subject}`,
  ];
  const why = reasons.map((reason) => `  (${reason})`).join("");
  return oneLine(`${id}${scope ? ` [${scope}]` : ""}  ${facts.filter(Boolean).join(", ")}${why}`);
}

const describeAnswer = (request: RegisteredRequest, { reason }: Record<string, unknown>) =>
  lines(
    requestLine(request),
    reason !== undefined && !request.reasons && "The reason was not kept, since it could name a forgotten subject.",
  );

export function addRequestCommands(program: Command): void {
  const answer = { args: ["id" as const], describe: describeAnswer };
  addOperations(program.command("request").description("Keep the register of requests, and of what is due when"), {
    open_request: { name: "open", args: ["id"], creates: true, describe: requestLine },
    extend_request: { name: "extend", ...answer },
    refuse_request: { name: "refuse", ...answer },
    close_request: { name: "close", ...answer },
    list_requests: { name: "list", describe: listOf(requestLine, "No requests.") },
  });
}
