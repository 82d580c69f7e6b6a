import { expect, test } from "vitest";
import { exportDocument, importFile } from "../../src/migrate/index.js";
import { workflows } from "../../src/workflows/index.js";
import { pass, tempWorkflows } from "./support.js";

async function pharmacy() {
  const world = await tempWorkflows();
  const { flows, memory, fact } = world;
  const hers = await fact("The prescription is iron tablets", { subject: "ines" });
  const his = await fact("The prescription is zqinsulin", { subject: "bruno" });
  const first = await fact("A prescription takes a week", { source: "bruno" });
  const corrected = (await memory.correct(first, "A prescription takes a day")).id;
  const shared = [
    corrected,
    await fact("Order a prescription the day before", { derivedFrom: [corrected] }),
    await fact("One prescription is for iron", { derivedFrom: [hers] }),
  ];
  const summary = await fact("One prescription is for zqinsulin and iron", { derivedFrom: [hers, his] });
  const draft = await fact("A prescription was for zqinsulin", { derivedFrom: [his] });
  const others = [his, summary, (await memory.correct(draft, "A prescription is for zqinsulin pens")).id];
  shared.push((await flows.checkpoint("refill", { goal: "Count the stock" })).id);
  others.push((await flows.checkpoint("refill", { goal: "Order zqinsulin", subject: "bruno" })).id);
  const skill = await flows.skills.propose({ name: "prescription", steps: ["Cool zqinsulin"], evidence: [his] });
  await pass(flows, skill.id);
  return { ...world, hers, shared, others: [...others, skill.id] };
}

const ASKED = { task: "refill", subject: "ines" };

test("a turn for one subject is served theirs and nobody's, also through handoffs, skills and summaries", async () => {
  const { flows, asAgent, hers, shared } = await pharmacy();
  for (const caller of [flows, asAgent("clerk")]) {
    const { context } = await caller.turn("What is my prescription?", () => "Noted.", ASKED);
    expect(context.used.toSorted()).toEqual([hers, ...shared].sort());
    expect(context.omitted).toEqual([]);
    expect(context.text).not.toContain("zqinsulin");
  }
});

test("allSubjects serves the others too", async () => {
  const { flows, others } = await pharmacy();
  const { used } = await flows.prepare("What is my prescription?", { ...ASKED, allSubjects: true });
  expect(used).toEqual(expect.arrayContaining(others));
});

test("a search for a subject takes in shared records only when asked, and keeps up with new ones", async () => {
  const { memory, fact, hers } = await pharmacy();
  const found = async (query, options = {}) =>
    (await memory.recall(query, { subject: "ines", ...options })).map(({ id }) => id);
  expect(await found("prescription")).toEqual([hers]);
  expect(await found("walnuts", { withShared: true })).toEqual([]);
  await fact("Allergic to walnuts", { subject: "carla" });
  const shared = await fact("The bread has walnuts");
  expect(await found("walnuts", { withShared: true })).toEqual([shared]);
});

test("what was derived from a subject's own words stays theirs once those are forgotten, or left out of an import", async () => {
  const { memory, fact } = await tempWorkflows();
  const said = await fact("I have diabetes", { subject: "bruno", source: "bruno" });
  const draft = await fact("Order zqinsulin weekly", { derivedFrom: [said] });
  const { id } = await memory.correct(draft, "Order zqinsulin daily");
  await memory.forget(said, { withDerived: false });
  const imported = await tempWorkflows();
  await importFile(imported.memory, { content: JSON.stringify(await exportDocument(memory)) });
  for (const flows of [workflows(memory), imported.flows]) {
    expect((await flows.prepare("zqinsulin", { subject: "ines" })).used).toEqual([]);
    expect((await flows.prepare("zqinsulin", { subject: "bruno" })).used).toEqual([id]);
  }
});

test("a check for conflicts about one subject shows nothing that derives from another's records", async () => {
  const { memory, fact } = await tempWorkflows();
  const derivedFrom = [await fact("He has diabetes", { subject: "bruno" })];
  const [his, shared] = [await fact("The dose is 4 units", { derivedFrom }), await fact("The dose is 5 units")];
  const found = async (subject) =>
    (await memory.checkConflict("The dose is 6 units", { subject })).map(({ record }) => record.id).sort();
  expect([await found("ines"), await found("bruno")]).toEqual([[shared], [his, shared].sort()]);
});
