// Real replies of every operation, through the HTTP door, from a store that gives each of them something to say.
import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { apiRoutes } from "../../src/http/api.js";
import { openApiDocument } from "../../src/http/openapi.js";
import { attest, generateSourceKey, openMemory } from "../../src/index.js";
import { workflows } from "../../src/workflows/index.js";
import { AGENT, inputsFor, SCOPE, seed } from "./samples.js";

const OWNER = { role: "owner", token: "o".repeat(16) };
const GUEST = { role: "agent", token: "a".repeat(16), agent: AGENT, scope: SCOPE };
const DAY = 86_400_000;
/** Keys that would not survive being respelt. */
export const USERS_JSON = { userId: 1, user_id: [{ fileName: null }] };

/** What `seed` leaves empty. It is all in the scope that the samples name, and bears the names that they give. */
async function furnish(memory, folder) {
  const owner = memory.as({ scope: SCOPE });
  const flows = workflows(owner);
  const say = async (text, options = {}) => (await owner.remember(text, options)).id;

  const claim = { text: "The cluster runs version 3", source: "sample", scope: SCOPE };
  const attestation = await attest((await generateSourceKey()).privateKey, claim);
  const premise = await say(claim.text, { source: claim.source, attestation, meta: USERS_JSON });
  const procedure = await say("Deploy with the old flags", { kind: "procedure" });
  const rumour = await say("The cluster does not run version 3", { source: "gossip" });
  const erased = await say("A passing remark");
  await owner.forget(erased, { requestId: "sample" });
  const old = await say("The queue is in Osaka", { key: "queue", object: "Osaka" });
  await say("Ship the queue's disks to Osaka", { derivedFrom: [old] });
  await owner.correct(old, "The queue is in Oslo", { object: "Oslo" });

  const unrelated = await say("Lunch is at noon");
  for (let task = 0; task < 3; task++) {
    await owner.dependencies.report([procedure, premise, unrelated], "good");
    await owner.dependencies.report([procedure, rumour], "bad");
    await owner.dependencies.report([unrelated], "good");
  }
  await owner.trust.credit(premise, "good");
  for (let turn = 0; turn < 10; turn++) await owner.trust.monitor(rumour, "bad");
  await owner.addAlias("cache", "redis");

  await flows.checkpoint("sample", { goal: "Move the cache", nextAction: "Pick a region", evidence: [premise] });
  const skill = await flows.skills.propose({ name: "move", steps: ["Drain the cache region nodes"] });
  await flows.skills.trial(skill.id, { outcome: "passed", task: "move", verifier: "tests" });
  await flows.profiles.define({ region: "string", nodes: "number", plan: ["free", "pro"] });
  await flows.profiles.set("cache", "region", "Oslo", { evidence: [premise] });
  for (const nodes of [3, 4]) await flows.profiles.set("cache", "nodes", nodes, { evidence: [premise] });
  await flows.entities.relate("sample", "runs on", "cluster");
  await flows.freshness.watch(rumour, { maxAgeMs: 1, locator: "wiki" });
  await flows.jobs.enqueue("copy", USERS_JSON);
  await flows.jobs.run({ copy: async () => USERS_JSON });

  await memory.holds.place({ id: await say("A note under a hold of its own") });
  await memory.l3.anchor({ to: join(folder, "anchors") });
  await memory.keys.rotate();
  await memory.keys.backup(join(folder, "backup"), { keysTo: join(folder, "keys") });
  return [premise, procedure, rumour, erased];
}

async function furnishedStore(folder) {
  const path = join(folder, "original.db");
  // Written yesterday, so that some of it is overdue.
  const memory = await openMemory({ path, keyring: `${path}.key`, clock: () => Date.now() - DAY });
  const { ids } = await seed(memory);
  const more = await furnish(memory, folder);
  await memory.close();
  return { path, ids: [...ids, ...more] };
}

/** Each `input` that was accepted, with its `result`. */
async function repliesOf({ operationId, requestBody }, memory, ids) {
  const routes = apiRoutes(memory, [OWNER, GUEST]);
  function call({ token }, input) {
    const headers = { authorization: `Bearer ${token}` };
    return routes.request(`/v1/${operationId}`, { method: "POST", headers, body: JSON.stringify(input) });
  }
  // `propagate_outcome` goes by the last recall.
  await memory.as({ scope: SCOPE }).recall("cluster");

  const { schema } = requestBody.content["application/json"];
  const samples = inputsFor(operationId, schema, ids);
  const inScope = schema.properties.scope ? samples.map((sample) => ({ scope: SCOPE, ...sample })) : samples;
  const replies = [];
  for (const [grant, inputs] of [
    [GUEST, samples],
    [OWNER, inScope],
  ]) {
    for (const input of inputs) {
      const response = await call(grant, input);
      if (response.ok) replies.push({ input, result: await response.json() });
    }
  }
  return replies;
}

/** The replies by operation. Each starts from the same store, of which it leaves a copy in `folder`. */
export async function realReplies(folder) {
  const { path, ids } = await furnishedStore(folder);
  const replies = {};
  for (const operation of Object.values(openApiDocument().paths).flatMap(({ post }) => post ?? [])) {
    const copy = join(folder, `${operation.operationId}.db`);
    for (const ending of ["", ".key"]) copyFileSync(path + ending, copy + ending);
    const memory = await openMemory({ path: copy });
    replies[operation.operationId] = await repliesOf(operation, memory, ids).finally(() => memory.close());
  }
  return replies;
}
