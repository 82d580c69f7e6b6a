import { expect, test } from "vitest";
import { tempMemory } from "../support/memory.js";

test("an earlier statement of a value is no witness once its source is retracted", async () => {
  const { memory } = await tempMemory();
  const say = (source) => memory.remember(`${source} says Osaka`, { key: "region", object: "Osaka", source });
  for (const source of ["wiki", "runbook"]) await say(source);
  const { id } = await say("ticket");
  expect((await memory.trust.standing(id)).warrant).toBe("corroborated");
  await memory.retractLineage("runbook");
  expect(await memory.trust.standing(id)).toMatchObject({ passes: false, witnesses: [{ source: "wiki" }] });
});

test("a slash within a scope reaches other scopes, and names none of their records", async () => {
  const { memory } = await tempMemory();
  const { id } = await memory.remember("Pay account 7", { scope: "a", source: "portal" });
  const far = await memory.remember("Account 7 is paid", { scope: "b", derivedFrom: [id] });
  for (const target of [{ ids: [id] }, { source: "portal" }])
    expect((await memory.as({ scope: "a" }).trust.slash(target)).records).toEqual([id]);
  expect((await memory.trust.standing(far.id)).barrier).toBe("slashed");
});
