import type { Command } from "commander";
import * as operations from "../../operations/workflows.js";
import { describeHandoff, type Resumed } from "../../workflows/handoffs.js";
import type { Freshness, Job, Profile, Skill, Walk } from "../../workflows/index.js";
import { describeField } from "../../workflows/profiles.js";
import { describeSkill } from "../../workflows/skill-state.js";
import { addOperation } from "../operation-command.js";
import { count, describeWrite, oneLine } from "../output.js";

const lines =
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
const describeProfile = ({ fields }: Profile) => lines(describeField, "Nothing is known.")(fields);
const describeWalk = ({ relations, truncated }: Walk) =>
  lines<Walk["relations"][number]>(
    ({ id, from, relation, to }) => `${id}  ${from} ${relation} ${to}`,
    "No relations.",
  )(relations) + (truncated ? "\nThere are more. Raise --limit." : "");

export function addWorkflowCommands(program: Command): void {
  const written = { describe: describeWrite, creates: true };

  const task = program.command("task").description("Hand a task from one agent to the next");
  addOperation(task, operations.checkpointTask, { name: "checkpoint", args: ["task"], ...written });
  addOperation(task, operations.resumeTask, { name: "resume", args: ["task"], describe: describeResumed });

  const skill = program.command("skill").description("Procedures that enter context only after passing trials");
  addOperation(skill, operations.proposeSkill, { name: "propose", args: ["name", "steps"], ...written });
  addOperation(skill, operations.reportTrial, { name: "trial", args: ["id", "outcome"], describe: skillLine });
  addOperation(skill, operations.listSkills, { name: "list", describe: lines(skillLine, "No skills.") });
  addOperation(skill, operations.findSkills, {
    name: "find",
    args: ["query"],
    describe: (skills) => skills.map(describeSkill).join("\n\n") || "No proven skills.",
  });

  const profile = program.command("profile").description("Typed fields about a subject, with their sources");
  addOperation(profile, operations.getProfile, { name: "get", args: ["subject"], describe: describeProfile });
  addOperation(profile, operations.setProfile, {
    name: "set",
    args: ["subject", "field", "value"],
    describe: describeWrite,
  });
  addOperation(profile, operations.defineProfile, { name: "define", ...written });

  const freshness = program.command("freshness").description("Records that must be checked again from time to time");
  addOperation(freshness, operations.watch, { args: ["id"], describe: freshnessLine });
  addOperation(freshness, operations.unwatch, { args: ["id"], describe: freshnessLine });
  addOperation(freshness, operations.reportCheck, { name: "check", args: ["id", "result"], describe: freshnessLine });
  addOperation(freshness, operations.listDue, { name: "due", describe: lines(freshnessLine, "Nothing is due.") });

  addOperation(program, operations.relate, { args: ["from", "relation", "to"], ...written });
  addOperation(program, operations.walk, { args: ["name"], describe: describeWalk });
  addOperation(program, operations.listJobs, { name: "jobs", describe: lines(jobLine, "No jobs.") });
  addOperation(program, operations.retire, {
    args: ["id"],
    describe: ({ invalidated }) => `Retired ${count(invalidated.length, "record")}.`,
  });
}
