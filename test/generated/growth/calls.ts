// The calls to make of each operation, and the operations that are about a whole scope or the whole store.
import { isDeepStrictEqual } from "node:util";
import { MemsealMemoryService } from "../../../src/adapters/google-adk.js";
import { MemsealBlock } from "../../../src/adapters/llamaindex.js";
import { wireSchema } from "../../../src/doors/wire.js";
import { workflows } from "../../../src/workflows/index.js";
import { inputsFor } from "../../doors/samples.js";
import { fileOf, itemsOf, keyOf, namesOf, requestOf, sessionOf } from "./stores.js";

/** Each with its reason. None is counted here. */
export const WHOLE_STORE = {
  verify: "replays the log",
  doctor: "verifies",
  reindex: "builds the index again",
  check_attribution: "checks every record",
  prove_sample: "counts the log's records, by one byte of each entry's row",
  governance_report: "lists every erasure of its period",
  consolidations: "lists every consolidation",
  "memory.repair": "replays the log",
  "memory.keys.protect": "wraps every key anew",
  "memory.keys.rekey": "wraps every key anew",
  "memory.keys.useProvider": "wraps every key anew",
  "memory.keys.shred": "wraps every key anew",
  "memory.keys.rotate": "wraps every key anew",
  "memory.keys.split": "wraps every key anew",
  "memory.keys.revoke": "wraps every key anew",
  "memory.keys.backup": "copies every key",
  "memory.keys.declareGone": "needs a backup, and reads only the events of backups",
  "memory.keys.makeSuccessorKey": "works once, and reads only the events of successor keys",
  "memory.keys.succeed": "copies the store",
  "memory.keys.endorse": "needs a recovery, and reads only the events of successions",
  "memory.keys.panic": "forgets everything",
  "memory.l3.anchor": "checks that the destination holds the whole log",
  "memory.l3.status": "lists every bundle",
  "memory.l3.destinations": "adds up the cost of every bundle",
  "memory.l3.check": "looks for every bundle and tile",
  "memory.upkeep": "verifies and backs up",
  "memory.l3.tiles": "writes out the whole log",
  "memory.l3.reset": "gives up every bundle of a destination",
  "memory.l3.credential": "appends one event, and writes a file that must be new",
  "memory.l3.cosign": "needs a witness, and reads one proof for each",
};

/** A word's rarity is counted in the whole scope that is searched. So in the crowded one, the steps of these may grow. */
export const RANKING = [
  ...["recall", "search", "context", "bisect", "check_conflict", "consolidate", "workflows.prepare", "workflows.turn"],
  ...["LangGraph's search", "ADK's search", "LlamaIndex's recall"],
];

const always = () => true;
const without =
  (...fields) =>
  (input) =>
    fields.every((field) => input[field] === undefined);

/** The inputs with which an operation is about all of a scope. A crowded scope may make these dear, and no other scope may. */
export const WHOLE_SCOPE = {
  stats: always,
  aliases: always,
  supersession_report: always,
  rederive: always,
  contradictions: without("subject"),
  sleep: always,
  capacity: always,
  value_by_cohort: always,
  consolidate: always,
  proposed_dependencies: always,
  apply_retention: always,
  list_decisions: without("used", "source", "subject"),
  list_holds: always,
  list_requests: always,
  review: always,
  sources: always,
  cases: always,
  source_keys: without("source"),
  export: without("subject"),
  // The name is looked for in every text.
  forget_subject: (input) => input.dry_run && !input.skip_mentions,
  list: without("subject", "source", "session", "collection", "parent", "attested_by"),
  find_skills: always,
  list_skills: without("name"),
  skill: ({ action, name }) => action === "find" || (action === "list" && !name),
  list_due: always,
  list_jobs: always,
  "memory.imports.records": always,
  "workflows.prepare": always,
  "workflows.turn": always,
  "workflows.freshness.probe": always,
  "workflows.jobs.run": always,
};

function valuesByName(story, ids) {
  const { subject, source, session, collection, key, text } = namesOf(story);
  return {
    ...Object.fromEntries(["subject", "name", "task", "from"].map((field) => [field, [subject]])),
    ...Object.fromEntries(["text", "query", "content"].map((field) => [field, [`${text} Lima`]])),
    source: [source],
    session: [session],
    collection: [collection],
    key: [key],
    scope: [story.scope],
    scopes: [[story.scope]],
    request_id: [`${story.scope}-${subject}`],
    expected: [ids.fact],
    procedure: [ids.procedure],
    field: ["city"],
    days: [36_500],
  };
}

/** Inputs that take another way than any one field does, or that no schema gives. The first is varied. */
function chosenInputs(story, { fact, procedure, kept, skill }) {
  const { subject, source, session, collection, tag, key, text } = namesOf(story);
  const choices = { with_derived: true, with_versions: true };
  const filters = [{ subject }, { source }, { session }, { tags: tag }, { subject, key }];
  const holders = [{ id: kept }, { subject: `kept${subject}` }];
  const keyed = { text: `${text} Lima`, subject, key, object: "Lima" };
  const signer = { source: `${source}-lab`, public_key: keyOf(story).publicKey };
  return {
    add_source_key: [signer],
    revoke_source_key: [{ ...signer, compromised_since: "2001-01-01" }],
    retract_source_key: [
      { source: `${source}-leaky`, public_key: keyOf({ ...story, name: `${subject} leaky` }).publicKey },
    ],
    source_keys: [{ source: signer.source }],
    list: [
      { subject },
      { attested_by: signer.public_key },
      {},
      { source },
      { session },
      { collection },
      { key },
      { newest_first: true, limit: 3 },
      { status: "held" },
      { status: "archived" },
      { kind: "procedure" },
    ],
    recall: [{ query: text }, ...filters.map((where) => ({ query: text, where }))],
    remember: [{ text: `${text} Lima`, subject }, keyed, { text: `${text} Oslo`, subject, source }],
    check_conflict: [keyed, { text, subject }],
    route: [keyed, { text: `Go back to the earlier ${key}`, subject }],
    events: [{ limit: 1 }],
    history: [{ key, subject }],
    revert: [{ key, subject }],
    forget: [{ ids: [fact], ...choices }],
    forget_where: filters.map((where) => ({ where, ...choices })),
    forget_subject: [
      { subject, with_sourced: true, skip_mentions: true },
      { subject, with_sourced: true },
    ],
    open_request: [{ id: "new", type: "erasure", subject }],
    extend_request: [{ id: requestOf(story), reason: text }],
    refuse_request: [{ id: requestOf(story), reason: text }],
    close_request: [{ id: requestOf(story), reason: text }],
    record_decision: [{ id: "new", subject, scope: story.scope, used: [fact], output: text }],
    get_decision: [{ id: `${subject}-case`, scope: story.scope }],
    prove_decision: [{ id: `${subject}-case`, scope: story.scope }],
    list_decisions: [{ used: fact }, { source }, { subject }],
    place_hold: holders,
    release_hold: holders,
    slash: [{ source }, { ids: [fact] }],
    reinstate: [{ source: `${source}-liar` }, { ids: [fact] }],
    accept_dependency: [{ procedure, premise: kept }],
    reject_dependency: [{ procedure, premise: kept }],
    export: [{ subject }, {}],
    import: [{ content: fileOf({ ...story, word: "anew" }) }, { content: fileOf(story) }],
    undo_import: [{ content: fileOf(story) }],
    report_trial: [{ id: skill, outcome: "passed", task: subject, verifier: source }],
    set_profile: [{ subject, field: "city", value: "Lima", evidence: [fact] }],
    define_profile: [{ fields: { city: "string" } }],
    skill: [{ action: "propose", name: subject, steps: [text] }, { action: "find" }, { action: "list" }],
  };
}

/** As a door takes them. Those that would lift the limit of a scope are left out. */
export function inputsOf({ name, input }, story, ids) {
  const schema = wireSchema(input);
  const asked = [ids.fact, ids.held, ids.archived, ids.skill];
  const made = inputsFor("", schema, asked, valuesByName(story, ids));
  const chosen = chosenInputs(story, ids)[name] ?? [];
  const varied = made.map((each) => ({ ...made[0], ...chosen[0], ...changedIn(each, made[0]) }));
  const inputs = [...chosen, ...varied];
  return inputs.filter((each) => !each.all_scopes);
}

const changedIn = (input, first) =>
  Object.fromEntries(Object.entries(input).filter(([field, value]) => !isDeepStrictEqual(value, first[field])));

const message = (content) => ({ id: content, role: "user", content });
const readAll = async (records) => {
  for await (const _ of records);
};

/** For the methods that no door offers, by their paths, and for the adapters. */
export function libraryCalls(memory, story, { fact, job }) {
  const { scope, name, word } = story;
  const flows = workflows(memory);
  const bound = () => flows.bind([fact]);
  const adk = () => new MemsealMemoryService(memory, { scopeOf: () => scope });
  const block = () => new MemsealBlock(memory, { user: name });
  const events = [{ id: word, author: "user", content: { parts: [{ text: word }] } }];
  return {
    "memory.atomically": [() => memory.atomically((steps) => steps.remember(word), { dryRun: true })],
    "memory.withLease": [() => memory.withLease(async () => {})],
    "memory.pin.accept": [() => memory.pin.accept()],
    "memory.keys.precautions": [() => memory.keys.precautions()],
    "memory.keys.releasePrecautions": [() => memory.keys.releasePrecautions()],
    "memory.l3.proof": [() => memory.l3.proof(fact)],
    "memory.imports.records": [() => readAll(memory.imports.records({ scope }))],
    "memory.imports.progress": [() => memory.imports.progress(name)],
    "memory.imports.withholds": [() => memory.imports.withholds("mem0", name, scope)],
    "memory.imports.match": [() => memory.imports.match(name, 0, fact)],
    "memory.imports.knows": [() => memory.imports.knows(fact)],
    "memory.imports.write": [() => memory.imports.write(name, 0, [{ text: word }])],
    "memory.imports.undo": [() => memory.imports.write(word, 0, [{ text: word }]), () => memory.imports.undo(word)],
    "memory.imports.takeKeys": [
      () =>
        memory.imports.takeKeys([{ name, scope, key: keyOf(story).publicKey, revoked_at: new Date(0).toJSON() }], {
          isNew: true,
        }),
    ],
    "memory.imports.undoNewest": [() => memory.imports.undoNewest()],
    "workflows.bind": [bound],
    "workflows.act": [async () => flows.act(await bound(), () => {})],
    "workflows.commit": [async () => flows.commit(await bound(), () => {})],
    "workflows.prepare": [() => flows.prepare(word, { scope, task: name, subject: name })],
    "workflows.turn": [() => flows.turn(word, () => word, { scope, task: name, subject: name })],
    "workflows.freshness.status": [() => flows.freshness.status(fact)],
    "workflows.freshness.probe": [() => flows.freshness.probe(() => "confirmed", { scope })],
    "workflows.jobs.get": [() => flows.jobs.get(job)],
    "workflows.jobs.enqueue": [() => flows.jobs.enqueue("tidy"), () => flows.jobs.enqueue("tidy", {}, { once: name })],
    "workflows.jobs.cancel": [() => flows.jobs.cancel(job)],
    "workflows.jobs.run": [() => flows.jobs.run({ tidy() {} }, { scope, limit: 1 })],
    "workflows.entities.add": [() => flows.entities.add(name, "person")],
    "LangGraph's store": [
      () => itemsOf(memory).get([name], "likes"),
      () => itemsOf(memory).search([name]),
      () => itemsOf(memory).listNamespaces({ prefix: [name] }),
      () => itemsOf(memory).put([name], "likes", { word: "Lima" }),
      () => itemsOf(memory).delete([name], "likes"),
    ],
    "LangGraph's search": [() => itemsOf(memory).search([name], { query: word })],
    "OpenAI's session": [
      () => sessionOf(memory, story).getItems(),
      () => sessionOf(memory, story).addItems([message(word)]),
      () => sessionOf(memory, story).popItem(),
      () => sessionOf(memory, story).clearSession(),
    ],
    "ADK's session": [() => adk().addSessionToMemory({ id: "main", appName: "app", userId: name, events })],
    "ADK's search": [() => adk().searchMemory({ appName: "app", userId: name, query: word })],
    "LlamaIndex's turns": [() => block().put([message(word)])],
    "LlamaIndex's recall": [() => block().get([message(word)])],
  };
}
