import type { Command } from "commander";
import { describeHandoff, type Resumed } from "../../workflows/handoffs.js";
import type { Freshness, Job, Profile, Skill, Walk } from "../../workflows/index.js";
import { describeField } from "../../workflows/profiles.js";
import { describeSkill } from "../../workflows/skills.js";
import { addOperations } from "../operation-command.js";
import { count, describeWrite, lines, listOf, oneLine } from "../output.js";

const eachOnALine = <Item>(line: (item: Item) => string, none: string) =>
  listOf((item: Item) => oneLine(line(item)), none);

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
const relationLine = ({ id, from, relation, to }: Walk["relations"][number]) => `${id}  ${from} ${relation} ${to}`;
const describeWalk = ({ relations, truncated }: Walk) =>
  lines(eachOnALine(relationLine, "No relations.")(relations), truncated && "There are more. Raise --limit.");

export function addWorkflowCommands(program: Command): void {
  const written = { describe: describeWrite, creates: true };

  addOperations(program.command("task").description("Hand a task from one agent to the next"), {
    checkpoint_task: { name: "checkpoint", args: ["task"], ...written },
    resume_task: { name: "resume", args: ["task"], describe: describeResumed },
  });

  addOperations(program.command("skill").description("Procedures that enter context only after passing trials"), {
    propose_skill: { name: "propose", args: ["name", "steps"], ...written },
    report_trial: { name: "trial", args: ["id", "outcome"], describe: skillLine },
    list_skills: { name: "list", describe: eachOnALine(skillLine, "No skills.") },
    find_skills: {
      name: "find",
      args: ["query"],
      describe: (skills) => skills.map(describeSkill).join("\n\n") || "No proven skills.",
    },
  });

  addOperations(program.command("profile").description("Typed fields about a subject, with their sources"), {
    get_profile: { name: "get", args: ["subject"], describe: describeProfile },
    set_profile: { name: "set", args: ["subject", "field", "value"], describe: describeWrite },
    define_profile: { name: "define", ...written },
  });

  addOperations(program.command("freshness").description("Records that must be checked again from time to time"), {
    watch: { args: ["id"], describe: freshnessLine },
    unwatch: { args: ["id"], describe: freshnessLine },
    report_check: { name: "check", args: ["id", "result"], describe: freshnessLine },
    list_due: { name: "due", describe: eachOnALine(freshnessLine, "Nothing is due.") },
  });

  addOperations(program, {
    relate: { args: ["from", "relation", "to"], ...written },
    walk: { args: ["name"], describe: describeWalk },
    list_jobs: { name: "jobs", describe: eachOnALine(jobLine, "No jobs.") },
    retire: { args: ["id"], describe: ({ invalidated }) => `Retired ${count(invalidated.length, "record")}.` },
  });
}
