// A store with something of every kind to hide, and inputs for any operation, made from its schema.

import { MAX_NAME_LENGTH } from "../../base/fields.js";
import { importFile } from "../../src/migrate/index.js";
import { workflows } from "../../src/workflows/index.js";

export const SCOPE = "team";
export const AGENT = "scout";
/** Every text and name that the agent may not see holds its reason's word. */
export const HIDDEN = { held: "zqheld", rejected: "zqrejected", private: "zqprivate", elsewhere: "zqelsewhere" };
export const SEEN = "zqseen";

/** A sound Ed25519 public key: the curve's base point. */
export const PUBLIC_KEY = `58${"66".repeat(31)}`;

const FACT = { subject: "cache", key: "region" };

/** The hidden records share words, keys, subjects and lineage with the visible ones, to sit on every path to them. */
export async function seed(memory) {
  const agent = memory.as({ agent: AGENT, scope: SCOPE });
  const rival = memory.as({ agent: "rival", scope: SCOPE });
  const version = (object) => agent.remember(`The cache region has 3 ${SEEN} nodes in ${object}`, { ...FACT, object });
  await version("Osaka");
  const { id } = await version("Oslo");
  const hide = async (writer, word, options) => {
    const labels = { source: `${word}-source`, tags: [word], meta: { note: word }, derivedFrom: [id], ...options };
    await writer.remember(`The cache region is ${word}`, { ...FACT, object: word, ...labels });
    return (await writer.remember(`The cache region has 4 nodes in Oslo ${word}`, { subject: "cache", ...labels })).id;
  };
  const hidden = {
    held: await hide(rival, HIDDEN.held, { origin: "external" }),
    rejected: await hide(rival, HIDDEN.rejected, { origin: "external" }),
    private: await hide(rival, HIDDEN.private, { private: true }),
    elsewhere: await hide(memory, HIDDEN.elsewhere, { scope: "other" }),
  };
  await memory.review.reject(hidden.rejected, { reason: HIDDEN.rejected });
  await rival.correct(id, `My name is ${HIDDEN.held}`);
  const parent = await memory.remember(`A ${HIDDEN.elsewhere} premise`, { scope: "other", source: HIDDEN.elsewhere });
  const child = await memory.remember(`A ${SEEN} conclusion on the cache`, { scope: SCOPE, derivedFrom: [parent.id] });
  const archived = await agent.remember(`An old ${SEEN} note`);
  await agent.refute(archived.id, { amount: 1 });
  await memory.forget((await memory.remember("An erased note")).id, { requestId: "sample" });
  await memory.remember("A note under a legal hold", { subject: "litigant", scope: SCOPE });
  await memory.holds.place({ subject: "litigant", scope: SCOPE });
  await memory.requests.open("elsewhere", { type: "access", subject: HIDDEN.elsewhere, scope: "other" });
  for (const id of ["extended", "refused", "closed"]) await memory.requests.open(id, { type: "access", scope: SCOPE });
  await memory.sourceKeys.add(`${HIDDEN.elsewhere}-signer`, PUBLIC_KEY, { scope: "other" });
  await memory.sourceKeys.add("signer", PUBLIC_KEY, { scope: SCOPE });
  await memory.sourceKeys.revoke("signer", PUBLIC_KEY, { scope: SCOPE, compromisedSince: "2001-01-01" });
  await importFile(memory, { content: JSON.stringify({ text: `An imported ${SEEN} note` }) });
  const skill = await workflows(agent).skills.propose({ name: "sample", steps: [`A ${SEEN} step`] });
  await workflows(rival).checkpoint("sample", { goal: `My name is ${HIDDEN.held}` });
  await workflows(memory).checkpoint("sample", { goal: HIDDEN.elsewhere, scope: "other" });
  await workflows(memory).entities.relate("sample", "knows", HIDDEN.elsewhere, { scope: "other" });
  await rival.log(`A tool on the cache said ${HIDDEN.held}`, { role: "tool" });
  await memory.log(`A turn on the cache said ${HIDDEN.elsewhere}`, { scope: "other" });
  await agent.log(`A turn on the cache said ${SEEN}`);
  for (const end of ["", " again"])
    await agent.remember(`The nightly backup job ran late on the main storage host${end}`);
  await memory.consolidate();
  await agent.decisions.record("sample", { subject: "cache", used: [id], model: "sample", input: SEEN, output: SEEN });
  await rival.decisions.record(HIDDEN.private, { subject: "cache", used: [id, hidden.private], model: HIDDEN.private });
  await memory.decisions.record(HIDDEN.elsewhere, { scope: "other", used: [id] });
  return { id, hidden, ids: [id, child.id, archived.id, skill.id, ...Object.values(hidden)] };
}

const TEXTS = ["The cache region has 5 nodes in Oslo", "Go back to the earlier cache region"];

/** Values by field name, where the type alone would make a call that finds nothing. */
const valuesByName = (ids) => ({
  expected: ids,
  procedure: [ids[1]],
  text: TEXTS,
  content: TEXTS,
  query: ["cache region nodes"],
  subject: ["cache"],
  key: ["region"],
  object: ["Lima"],
  scope: [SCOPE, "other"],
  scopes: [[SCOPE, "other"]],
  as_of: ["2999-01-01"],
  known_at: ["2999-01-01"],
  valid_from: ["2001-01-01"],
  public_key: [PUBLIC_KEY],
  attested_by: [PUBLIC_KEY],
  compromised_since: ["2001-01-01"],
  budget: [4000],
  cursor: ["0"],
  // With it `context` writes, and most walks take a read to change nothing.
  decision: [],
  decisions: [["sample"]],
});

/** Further whole inputs by operation, where no combination of the above is valid. */
const WHOLE_INPUTS = (ids) => ({
  set_profile: [{ subject: "cache", field: "region", value: "Oslo", evidence: [ids[0]], scope: SCOPE }],
  forget_where: [{ where: { subject: "cache" }, scope: SCOPE }],
  release_hold: [{ subject: "litigant", scope: SCOPE }],
  revoke_source_key: [{ source: "signer", public_key: PUBLIC_KEY, scope: SCOPE }],
  retract_source_key: [{ source: "signer", public_key: PUBLIC_KEY, scope: SCOPE }],
  extend_request: [{ id: "extended", scope: SCOPE }],
  refuse_request: [{ id: "refused", scope: SCOPE }],
  close_request: [{ id: "closed", scope: SCOPE }],
  import: [{ content: '{"text":"An imported note"}' }],
});

/** By its shape, so that a new field for an id is given ids whatever it is called. */
const takesId = ({ pattern, minLength, maxLength }) =>
  pattern === "^[0-9a-f]{32}$" || (minLength === 1 && maxLength === MAX_NAME_LENGTH);

function valuesOf(name, schema, given) {
  if (schema.enum) return schema.enum;
  const named = given.byName[name];
  if (takesId(schema) && name !== "procedure") return given.ids;
  if (named) return named;
  if (schema.anyOf || schema.oneOf) return valuesOf(name, (schema.anyOf ?? schema.oneOf)[0], given);
  if (schema.const !== undefined) return [schema.const];
  if (schema.type === "boolean") return [true];
  if (schema.type === "integer" || schema.type === "number") return [Math.min(schema.maximum ?? 1, 1)];
  if (schema.type === "array") return valuesOf(name.replace(/s$/, ""), schema.items, given).map((item) => [item]);
  return schema.type === "object" ? nestedInputs(schema, given) : ["sample"];
}

/** Of a nested object's optional fields, only those for ids are varied. */
function nestedInputs(schema, given) {
  const inputs = requiredInputs(schema, given);
  const forIds = Object.entries<{ items?: object }>(schema.properties ?? {}).filter(([, field]) =>
    takesId(Object(field.items ?? field)),
  );
  return [
    ...inputs,
    ...forIds.flatMap(([name, field]) => valuesOf(name, field, given).map((v) => ({ ...inputs[0], [name]: v }))),
  ];
}

function requiredInputs({ properties = {}, required = [] }, given) {
  return required.reduce(
    (inputs, name) =>
      inputs.flatMap((input) => valuesOf(name, properties[name], given).map((v) => ({ ...input, [name]: v }))),
    [{}],
  );
}

/** Every choice of the required fields, then the first of those with each value of each optional field. */
export function inputsFor(operationName, schema, ids, moreByName = {}) {
  const given = { ids, byName: { ...valuesByName(ids), ...moreByName } };
  const inputs = [...(WHOLE_INPUTS(ids)[operationName] ?? []), ...requiredInputs(schema, given)];
  const optional = Object.entries(schema.properties ?? {}).filter(([name]) => !schema.required?.includes(name));
  const varied = optional.flatMap(([name, field]) =>
    valuesOf(name, field, given).map((v) => ({ ...inputs[0], [name]: v })),
  );
  return [...inputs, ...varied];
}

/** Each tool with its inputs. Those that only read come first, while the seeded records are as they were. */
export function toolInputs(tools, ids) {
  const turn = ({ annotations }) => Number(!annotations.readOnlyHint) + Number(annotations.destructiveHint);
  return tools
    .toSorted((a, b) => turn(a) - turn(b))
    .map(({ name, inputSchema }) => [name, inputsFor(name, inputSchema, ids)]);
}
