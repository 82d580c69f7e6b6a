import type { Command } from "commander";
import { describeHandoff, type Resumed } from "../../workflows/handoffs.js";
import type { Freshness, Job, Profile, Skill, Walk } from "../../workflows/index.js";
import { describeField } from "../../workflows/profiles.js";
import { describeSkill } from "../../workflows/skill-state.js";
import { addOperation } from "../operation-command.js";
import { count, describeWrite, oneLine } from "../output.js";

const eachOnALine =
  <Item>(line: (item: Item) => string, none: string) =>
  (items: Item[]) =>
    items.map((item) => oneLine(line(item))).join("\n") || none;

function describeResumed({ handoff, passedOver }: Resumed): string {
  const notes = passedOver.map(({ id, reason }) => `Passed over ${id}: ${reason}.`);
  return [handoff ? describeHandoff(handoff) : "No handoff of that task holds.", ...notes].join("\n");
}

const skillLine = ({ id, name, status, passed, policy }: Skill) =>
  `${id}  [${status}] ${name}: passed ${passed.tasks} of ${count(policy.tasks, "task")}, ` +
  `by ${passed.verifiers} of ${count(policy.verifiers, "verifier")}`;
const freshnessLine = ({ id, state, confirmedAt, locator = "" }: Freshness) =>
  `${id}  [${state}] last confirmed ${confirmedAt} ${locator}`.trim();
const jobLine = ({ id, status, type, attempts, error = "" }: Job) =>
  `${id}  [${status}] ${type}, ${count(attempts, "attempt")} ${error}`.trim();
const describeProfile = ({ fields }: Profile) => eachOnALine(describeField, "Nothing is known.")(fields);
const describeWalk = ({ relations, truncated }: Walk) =>
  eachOnALine<Walk["relations"][number]>(
    ({ id, from, relation, to }) => `${id}  ${from} ${relation} ${to}`,
    "No relations.",
  )(relations) + (truncated ? "\nThere are more. Raise --limit." : "");

export function addWorkflowCommands(program: Command): void {
  const written = { describe: describeWrite, creates: true };

  const task = program.command("task").description("Hand a task from one agent to the next");
  addOperation(task, "checkpoint_task", { name: "checkpoint", args: ["task"], ...written });
  addOperation(task, "resume_task", { name: "resume", args: ["task"], describe: describeResumed });

  const skill = program.command("skill").description("Procedures that enter context only after passing trials");
  addOperation(skill, "propose_skill", { name: "propose", args: ["name", "steps"], ...written });
  addOperation(skill, "report_trial", { name: "trial", args: ["id", "outcome"], describe: skillLine });
  addOperation(skill, "list_skills", { name: "list", describe: eachOnALine(skillLine, "No skills.") });
  addOperation(skill, "find_skills", {
    name: "find",
    args: ["query"],
    describe: (skills) => skills.map(describeSkill).join("\n\n") || "No proven skills.",
  });

  const profile = program.command("profile").description("Typed fields about a subject, with their sources");
  addOperation(profile, "get_profile", { name: "get", args: ["subject"], describe: describeProfile });
  addOperation(profile, "set_profile", {
    name: "set",
    args: ["subject", "field", "value"],
    describe: describeWrite,
  });
  addOperation(profile, "define_profile", { name: "define", ...written });

  const freshness = program.command("freshness").description("Records that must be checked again from time to time");
  addOperation(freshness, "watch", { args: ["id"], describe: freshnessLine });
  addOperation(freshness, "unwatch", { args: ["id"], describe: freshnessLine });
  addOperation(freshness, "report_check", { name: "check", args: ["id", "result"], describe: freshnessLine });
  addOperation(freshness, "list_due", { name: "due", describe: eachOnALine(freshnessLine, "Nothing is due.") });

  addOperation(program, "relate", { args: ["from", "relation", "to"], ...written });
  addOperation(program, "walk", { args: ["name"], describe: describeWalk });
  addOperation(program, "list_jobs", { name: "jobs", describe: eachOnALine(jobLine, "No jobs.") });
  addOperation(program, "retire", {
    args: ["id"],
    describe: ({ invalidated }) => `Retired ${count(invalidated.length, "record")}.`,
  });
}
