import { workflows } from "../../../src/workflows/index.js";
import { chars, fields, pastOnly, times } from "./probes.js";

/** `id` is a current record's. */
export function workflowProbes(memory, id) {
  const flows = workflows(memory);
  const evidence = [id];
  return {
    "A workflow's evidence": (n) => flows.checkpoint("task", { goal: "A goal", evidence: times(n, id) }),
    "Items in one list of a handoff": (n) => flows.checkpoint("task", { goal: "A goal", done: times(n, "A step") }),
    "A skill's steps": (n) => flows.skills.propose({ name: "skill", steps: times(n, "A step") }),
    "Fields in a profile's definition": (n) => flows.profiles.define(fields(n, "string"), { scope: "defined" }),
    "A profile field's name": (n) => flows.profiles.set("Ana", chars(n), "A value", { evidence }),
    "Items in a profile's value": (n) => flows.profiles.set("Ana", "pets", times(n, "cat"), { evidence }),
    "Records in one binding": (n) => flows.bind(times(n, id)),
    "Changes in a staged set"(n) {
      const stage = flows.stage();
      for (const text of times(n, "A text")) stage.remember(text);
    },
    "Hops of a walk": (n) => flows.entities.walk("Ana", { hops: n }),
    "Relations of a walk": (n) => flows.entities.walk("Ana", { limit: n }),
    "A job's payload": pastOnly((n) => flows.jobs.enqueue("job", { a: chars(n - '{"a":""}'.length) })),
    "A job's attempts": (n) => flows.jobs.enqueue("job", {}, { maxAttempts: n }),
  };
}
