import * as z from "zod";
import { shortText } from "../../base/fields.js";
import { parse } from "../../base/parse.js";
import { idInput } from "../memory/records.js";
import { relateInput, walkInput } from "../workflows/entities.js";
import { checkInput, dueInput, watchInput } from "../workflows/freshness.js";
import { checkpointInput, resumeInput } from "../workflows/handoffs.js";
import { workflows } from "../workflows/index.js";
import { jobsInput } from "../workflows/jobs.js";
import { defineInput, profileInput, setInput } from "../workflows/profiles.js";
import { findInput, listInput, proposeInput, trialInput } from "../workflows/skills.js";
import { operation } from "./operation.js";

// `checkpoint` alone is the log's.
export const checkpointTask = operation({
  name: "checkpoint_task",
  summary: "Save where a task stands, for whoever takes it up next",
  roles: ["agent"],
  effect: "write",
  input: checkpointInput,
  run: (memory, { task, ...state }) => workflows(memory).checkpoint(task, state),
});

export const resumeTask = operation({
  name: "resume_task",
  summary: "Give a task's newest handoff whose evidence still holds",
  roles: ["agent"],
  effect: "read",
  input: resumeInput,
  run: (memory, { task, ...options }) => workflows(memory).resume(task, options),
});

export const proposeSkill = operation({
  name: "propose_skill",
  summary: "Add a candidate skill, which stays out of context until it passes its trials",
  roles: ["agent"],
  effect: "write",
  input: proposeInput,
  run: (memory, skill) => workflows(memory).skills.propose(skill),
});

export const reportTrial = operation({
  name: "report_trial",
  summary: "Record how a skill did on a task",
  roles: [],
  effect: "write",
  input: trialInput,
  run: (memory, { id, ...result }) => workflows(memory).skills.trial(id, result),
});

export const findSkills = operation({
  name: "find_skills",
  summary: "Give the skills that have passed their trials and whose evidence still holds",
  roles: ["agent"],
  effect: "read",
  input: findInput,
  run: (memory, options) => workflows(memory).skills.find(options),
});

export const listSkills = operation({
  name: "list_skills",
  summary: "List skills of every status, with their trials so far",
  roles: ["agent"],
  effect: "read",
  input: listInput,
  run: (memory, options) => workflows(memory).skills.list(options),
});

/** One tool for a model. Reporting a trial is not among its actions. */
export const skill = operation({
  name: "skill",
  summary: "Find proven skills, list candidates, or propose one",
  roles: ["agent"],
  effect: "write",
  input: z.strictObject({
    action: z.enum(["find", "list", "propose"]).describe("What to do"),
    query: findInput.shape.query,
    ...proposeInput.omit({ policy: true }).partial().shape,
    subject: proposeInput.shape.subject,
  }),
  async run(memory, { action, query, ...given }) {
    const { skills } = workflows(memory);
    const { name } = given;
    if (action === "propose") return skills.propose(parse(proposeInput, given));
    const within = "scope" in given ? { scope: given.scope } : {};
    return action === "find" ? skills.find({ query: query ?? name, ...within }) : skills.list({ name, ...within });
  },
});

export const getProfile = operation({
  name: "get_profile",
  summary: "Give a subject's fields, each known with its sources, unknown or in conflict",
  roles: ["agent"],
  effect: "read",
  input: profileInput,
  run: (memory, { subject, ...options }) => workflows(memory).profiles.get(subject, options),
});

export const setProfile = operation({
  name: "set_profile",
  summary: "Claim a value for one field of a subject's profile",
  roles: ["agent"],
  effect: "write",
  input: setInput,
  run: (memory, { subject, field, value, ...rest }) => workflows(memory).profiles.set(subject, field, value, rest),
});

export const defineProfile = operation({
  name: "define_profile",
  summary: "Replace the fields and types of a scope's profiles",
  roles: [],
  effect: "write",
  input: defineInput,
  run: (memory, { fields, ...options }) => workflows(memory).profiles.define(fields, options),
});

export const profile = operation({
  name: "profile",
  summary: "Read a subject's profile or, given a field, claim a value for it",
  roles: ["agent"],
  effect: "write",
  input: setInput.partial({ field: true, evidence: true }).extend({
    scope: profileInput.shape.scope,
    value: shortText.optional().describe('Its value: text or, for a field of another type, JSON such as 5 or ["a"]'),
  }),
  async run(memory, input) {
    const { field, value, evidence: _, source: __, ...whose } = input;
    const isRead = field === undefined && value === undefined;
    return isRead ? getProfile.run(memory, whose) : setProfile.run(memory, parse(setInput, input));
  },
});

export const retire = operation({
  name: "retire",
  summary: "Withdraw a handoff, skill, profile claim or relation, and all that rests on it",
  roles: [],
  effect: "write",
  input: idInput.extend({ reason: shortText.optional().describe("Why") }),
  run: (memory, { id, reason }) => workflows(memory).retire(id, reason),
});

export const watch = operation({
  name: "watch",
  summary: "Give a record a maximum age, past which what rests on it is withheld until it is checked",
  roles: [],
  effect: "write",
  input: watchInput,
  run: (memory, { id, ...options }) => workflows(memory).freshness.watch(id, options),
});

export const unwatch = operation({
  name: "unwatch",
  summary: "Take a record's maximum age away",
  roles: [],
  effect: "write",
  input: idInput,
  run: (memory, { id }) => workflows(memory).freshness.unwatch(id),
});

export const reportCheck = operation({
  name: "report_check",
  summary: "Record what a look at a record's source found",
  roles: [],
  effect: "write",
  input: checkInput,
  run: (memory, { id, result }) => workflows(memory).freshness.check(id, result),
});

export const listDue = operation({
  name: "list_due",
  summary: "List the watched records that are past their maximum age",
  roles: ["agent"],
  effect: "read",
  input: dueInput,
  run: (memory, options) => workflows(memory).freshness.due(options),
});

export const relate = operation({
  name: "relate",
  summary: "Record a relation between two entities",
  roles: ["agent"],
  effect: "write",
  input: relateInput,
  run: (memory, { from, relation, to, ...options }) => workflows(memory).entities.relate(from, relation, to, options),
});

export const walk = operation({
  name: "walk",
  summary: "Follow the relations around an entity",
  roles: ["agent"],
  effect: "read",
  input: walkInput,
  run: (memory, { name, ...options }) => workflows(memory).entities.walk(name, options),
});

export const listJobs = operation({
  name: "list_jobs",
  summary: "List jobs and where they stand",
  roles: [],
  effect: "read",
  input: jobsInput,
  run: (memory, options) => workflows(memory).jobs.list(options),
});
