import { expect, test } from "vitest";
import { code, tempWorkflows } from "./support.js";

const FIELDS = { city: "string", seats: "number", plan: ["free", "pro"], since: "date" };

test("a field is unknown, known with its sources, or in conflict, and never shows an old value", async () => {
  const { flows, fact, memory } = await tempWorkflows();
  await flows.profiles.define({ city: "string" });
  const city = async () => (await flows.profiles.get("ana")).fields[0];
  const claim = async (value, source) => {
    const evidence = [await fact(`${source} says ${value}`)];
    return { id: (await flows.profiles.set("ana", "city", value, { evidence, source })).id, evidence, source };
  };
  expect(await city()).toEqual({ name: "city", status: "unknown", reason: "never_set" });
  const sources = [await claim("Oslo", "crm"), await claim("OSLO", "mail")];
  expect(await city()).toEqual({ name: "city", status: "known", value: "Oslo", sources });
  const rival = await claim("Lima", "chat");
  expect(await city()).toMatchObject({ status: "conflict", candidates: [{ value: "Oslo" }, { value: "Lima" }] });
  await flows.retire(rival.id);
  await memory.correct(sources[0].evidence[0], "Not so");
  expect(await city()).toMatchObject({ status: "known", sources: [sources[1]] });
  await memory.forget(sources[1].evidence, { withDerived: false });
  expect(await city()).toEqual({ name: "city", status: "unknown", reason: "stale" });
  expect((await flows.profiles.get("bo")).fields).toMatchObject([{ reason: "never_set" }]);
});

test.each([
  ["seats", 5, "no error"],
  ["seats", "5", "no error"],
  ["seats", "five", "wrong_field_type"],
  ["city", 5, "wrong_field_type"],
  ["plan", "gold", "wrong_field_type"],
  ["since", "2026-02-30", "wrong_field_type"],
  ["sets", 5, "unknown_field"],
  ["__proto__", 5, "invalid_input"],
])("setting %s to %j gives %s", async (field, value, expected) => {
  const { flows, fact } = await tempWorkflows();
  await flows.profiles.define(FIELDS);
  expect(await code(flows.profiles.set("ana", field, value, { evidence: [await fact("A form")] }))).toBe(expected);
  const known = (await flows.profiles.get("ana")).fields.filter(({ status }) => status === "known");
  expect(known.map((each) => each.value)).toEqual(expected === "no error" ? [5] : []);
});

test("an agent's claim waits for the owner, even when written past the profile's own method", async () => {
  const { flows, asAgent, fact, memory } = await tempWorkflows();
  const evidence = [await fact("A form")];
  const held = await asAgent("a").profiles.set("ana", "seats", 5, { evidence });
  const meta = { field: "seats", value: { seats: 9 } };
  const raw = { collection: "profile_field", kind: "fact", subject: "ana", derivedFrom: evidence, meta };
  expect((await memory.as({ agent: "a" }).remember("seats: 9", raw)).outcome).toBe("created");
  expect((await flows.profiles.get("ana")).fields).toEqual([]);
  await memory.review.approve(held.id);
  expect((await asAgent("b").profiles.get("ana")).fields).toMatchObject([{ status: "known", value: 5 }]);
  expect(await code(asAgent("a").profiles.define(FIELDS))).toBe("owner_only");
});

test("a password given as a field is masked", async () => {
  const { flows, fact, memory } = await tempWorkflows();
  const { id } = await flows.profiles.set("ana", "password", "hunter2secret", { evidence: [await fact("A form")] });
  expect(JSON.stringify(await memory.get(id))).not.toContain("hunter2secret");
});
