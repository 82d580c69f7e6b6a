// Every read and every dry run, and what counts as a wrong answer to one.

import { isDeepStrictEqual } from "node:util";
import { MemsealError } from "../../../base/error.js";
import { OPERATIONS } from "../../../src/doors/table.js";
import { parseWire, wireSchema } from "../../../src/doors/wire.js";
import { contextOver } from "../../../src/memory/context.js";
import { facadeOver } from "../../../src/memory/memory.js";
import { Meaning } from "../../../src/search/meaning/meaning.js";
import { workflows } from "../../../src/workflows/index.js";
import { AGENT, inputsFor, SCOPE } from "../../doors/samples.js";
import { allRecords } from "../../stress/support.js";
import { LETTERS, notices, REQUEST, SEGMENT_SIZES } from "./world.js";

/** The methods that no door offers, and that read or can rehearse. */
export const LIBRARY_READS = {
  "memory.atomically": (memory, { facts }) =>
    memory.atomically((steps) => [steps.isSlashed(facts.rumour), steps.invalidate(facts.corrected)], { dryRun: true }),
  "memory.keys.precautions": (memory) => memory.keys.precautions(),
  "memory.l3.status": (memory) => memory.l3.status(),
  "memory.l3.destinations": (memory) => memory.l3.destinations(),
  "memory.l3.check": (memory) => memory.l3.check(),
  "memory.l3.proof": (memory, { facts }) => memory.l3.proof(facts.note),
  "memory.imports.records": allRecords,
  "memory.imports.progress": (memory) => memory.imports.progress("sample"),
  "memory.imports.withholds": (memory) => memory.imports.withholds("mnemo", "1"),
  "memory.imports.knows": (memory, { facts }) => memory.as({ scope: SCOPE }).imports.knows(facts.rumour),
  "memory.imports.undoNewest": (memory) => memory.imports.undoNewest({ dryRun: true }),
  "workflows.bind": (memory, { facts }) => workflows(memory).bind([facts.kept]),
  "workflows.prepare": (memory) => workflows(memory).prepare("the cache region", { scope: SCOPE }),
  "workflows.freshness.status": (memory, { facts }) => workflows(memory).freshness.status(facts.copy),
  "workflows.jobs.get": (memory, { job }) => workflows(memory).jobs.get(job.id),
};

const ERASURES = { with_derived: true, with_versions: true, with_sourced: true, skip_mentions: true };

/** Inputs that lead to each kind of state, and that the schemas alone would not give. They are always asked. */
const aimedInputs = ({ facts, ids }) => ({
  forget: [
    ...[ids[0], facts.note, facts.child, facts.kept].map((id) => ({ ids: [id] })),
    { ids: [facts.copy], with_derived: true },
  ],
  forget_where: [{ where: { subject: "ada" } }],
  forget_subject: [
    { subject: "ada", skip_mentions: true },
    { subject: "bo" },
    { subject: "cy", skip_mentions: true },
    ...["litigant", "rumours"].map((subject) => ({ ...ERASURES, subject })),
  ],
  apply_retention: [{ days: 1 }],
  timeline: [{ id: facts.note }],
  export: [{ subject: "cy" }],
  recall: [{ query: "spare buffer fire", scope: SCOPE }],
  erasure_certificate: [{ request_id: REQUEST }],
});

export const READS = OPERATIONS.filter(({ effect, input }) => effect === "read" || "dryRun" in input.shape);

/** All that could be asked of each operation, by the owner and by an agent. */
export function questionsOf(operation, world) {
  const { name, effect, access } = operation;
  const aimed = aimedInputs(world)[name] ?? [];
  const inputs = [...aimed, ...inputsFor(name, wireSchema(operation.input), world.ids)];
  const callers = access === "anyone" ? [{}, { agent: AGENT, scope: SCOPE }] : [{}];
  return inputs.flatMap((given, place) => {
    const input = effect === "read" ? given : { ...given, dry_run: true };
    return callers.map((caller) => ({
      name,
      input,
      isAimed: place < aimed.length,
      label: `${name} ${JSON.stringify({ ...input, ...caller })}`,
      ask: (context) => operation.run(facadeOver(context).as(caller), parseWire(operation.input, input)),
    }));
  });
}

function searchByMeaning(context) {
  const withModel = contextOver(context.store, Meaning.models({ embedder: LETTERS }), SEGMENT_SIZES);
  return facadeOver(withModel).search("a reserve in the east", { allScopes: true });
}

export const libraryQuestions = (world) => [
  ...Object.entries(LIBRARY_READS).map(([name, ask]) => ({
    name,
    label: name,
    ask: (context) => ask(facadeOver(context), world),
  })),
  { name: "search by meaning", label: "search by meaning", ask: searchByMeaning },
];

/** What differs each time, and the mark of a purge, which is not sealed. */
const isLeftOut = (key, value) => /^(purge_?pending|signature|stateAfter)$/i.test(key) || value?.check === "purge";

/** An answer or a refusal. Ids that a dry run made up are all alike. */
export async function answerTo({ ask }, context, knownIds) {
  context.lastSeen.clear();
  notices.length = 0;
  try {
    const json = JSON.stringify((await ask(context)) ?? null, (key, value) => (isLeftOut(key, value) ? null : value));
    // An export works on an older copy, and says so.
    if (notices.some((notice) => notice.includes("is an older copy"))) return { code: "rolled_back" };
    return { value: JSON.parse(json.replace(/\b[0-9a-f]{32}\b/g, (id) => (knownIds.has(id) ? id : "new"))) };
  } catch (error) {
    return refusalOf(error);
  }
}

export const refusalOf = (error) => (error instanceof MemsealError ? { code: error.code } : { crash: error.stack });

/** "There is no such record" is an answer, and is not among these. A hold that does not open is taken to be there. */
export const isRefusal = ({ code = "" }) =>
  /_damaged$|^(rolled_back|export_incomplete|legal_hold|keyring_mismatch|keyring_stale|key_provider_unused)$/.test(
    code,
  );

const SAYS_DAMAGED = {
  verify: ({ ok }) => !ok,
  check_attribution: ({ ok }) => !ok,
  doctor: ({ findings }) => findings.some((finding) => finding?.check === "integrity" && finding.level === "warning"),
  governance_report: ({ verdict }) => !verdict.ok,
  export: ({ damaged }) => damaged !== undefined,
  "search by meaning": ({ warnings = [] }) => warnings.some((warning) => /vector|reindex/.test(warning)),
};

/** An erasure that says it met damage may be short in what it lists as staying. It must still take just what it should. */
function takesTheSame({ input }, truth, { erased, held = [] }, damagedIds) {
  if (truth.code === "legal_hold") return false;
  if (input?.ids?.some((id) => damagedIds().has(id))) return input.ids.every((id) => erased.includes(id));
  const due = truth.value?.erased.filter((id) => !held.includes(id));
  return isDeepStrictEqual(erased, due);
}

export function isWrong(question, answer, damagedIds) {
  const { name, truth } = question;
  if (isDeepStrictEqual(answer, truth) || isRefusal(answer)) return false;
  if (!answer.value) return true;
  if (answer.value.metDamage) return !takesTheSame(question, truth, answer.value, damagedIds);
  return !SAYS_DAMAGED[name]?.(answer.value);
}
