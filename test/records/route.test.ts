import { expect, test } from "vitest";
import { tempMemory, testClock } from "../support/memory.js";

async function fact(key, values, fields = {}) {
  const clock = testClock();
  const { memory } = await tempMemory({ clock });
  for (const object of values) {
    await memory.remember(`The ${key} is ${object}`, { key, object, ...fields });
    clock.advanceDays(1);
  }
  const current = async () =>
    (await memory.list({ key, status: "active" })).records.map((one) => one.object ?? one.text);
  return { memory, current };
}

test("a value that is denied, asked about or left behind is not restored", async () => {
  const { memory, current } = await fact("region", ["Osaka", "Malmö", "Lima"]);
  for (const text of [
    "Actually the region is not Osaka",
    "Actually, the region is no longer Osaka",
    "Is the region Osaka?",
    "Is the region wrong?",
    "There is nothing wrong with the region",
    "The region is Lima, not Osaka",
  ]) {
    expect([text, (await memory.route(text, { policy: "trusting" })).intent]).toEqual([text, "assert"]);
  }
  await memory.route("Actually the region is not Osaka", { key: "region" });
  expect(await current()).toEqual(["Lima"]);
});

test.each([
  ["Actually the region is Osaka, not Lima", "Osaka"],
  ["Switch the region from Malmö back to Osaka", "Osaka"],
  ["The region should be Oslo instead of Osaka", "The region should be Oslo instead of Osaka"],
  ["Actually the region is Oslo, not Lima", "Actually the region is Oslo, not Lima"],
])("%s", async (text, value) => {
  const { memory, current } = await fact("region", ["Osaka", "Malmö", "Lima"]);
  await memory.route(text);
  expect(await current()).toEqual([value]);
});

test("a value may itself contain a negation", async () => {
  const { memory } = await fact("status", ["not started", "done"]);
  expect(await memory.route("The status is not started")).toMatchObject({ intent: "echo", action: "blocked" });
});

test("a sentence about someone else changes no subject's fact", async () => {
  const { memory, current } = await fact("city", ["Oslo", "Lima"], { subject: "alice" });
  for (const text of ["Actually Bob's city is Rome", "Actually Bob's city is Oslo"])
    expect(await memory.route(text)).toMatchObject({ action: "unresolved", reason: expect.stringMatching(/subject/) });
  await memory.route("Bob's city is Rome", { object: "Rome" });
  await memory.route("Bob's city is Oslo", { policy: "trusting" });
  expect(await current()).toEqual(["Lima"]);
  await memory.route("Actually Alice's city is Rome", { object: "Rome" });
  expect(await current()).toEqual(["Rome"]);
  expect(await memory.route("Go back", { key: "city" })).toMatchObject({ action: "restored" });
  expect(await current()).toEqual(["Lima"]);
});

test("a word that has other uses reverts only if the sentence says what", async () => {
  const { memory, current } = await fact("cache::region", ["Osaka", "Lima"]);
  expect((await memory.route("We need to restore the cache after the outage")).intent).toBe("assert");
  expect(await current()).toEqual(["Lima"]);
  await memory.route("Revert the cache");
  expect(await current()).toEqual(["Osaka"]);
});
