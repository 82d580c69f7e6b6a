import { expect, test } from "vitest";
import { tempMemory } from "../support/memory.js";

/** Every method of a facade that returns a promise, with those of its groups. */
const methodsOf = (group) =>
  Object.entries(group).flatMap(([name, member]) => {
    if (["as", "close", "caller", "forModel", "ignoredSwitches", "verifierKey"].includes(name)) return [];
    return typeof member === "function" ? [member] : methodsOf(member);
  });

test("no method of any facade can be called from the steps of a transaction", async () => {
  const { memory } = await tempMemory();
  const { id } = await memory.remember("Keeps bees", { subject: "ada" });
  const before = await memory.checkpoint();
  const methods = [...methodsOf(memory), ...methodsOf(memory.as({ scope: "global" }))];
  expect(methods).toContain(memory.keys.rotate);
  for (const mode of [{}, { dryRun: true }, { readOnly: true }]) {
    const calls = await memory.atomically(() => methods.map((method) => method(id).catch(({ code }) => code)), mode);
    expect(new Set(await Promise.all(calls))).toEqual(new Set(["inside_transaction"]));
  }
  expect(await memory.checkpoint()).toBe(before);
});

test("an erasure cannot be called from a progress listener either", async () => {
  const codes = [];
  const onProgress = () => codes.push(memory.forgetSubject("ada").catch(({ code }) => code));
  const { memory } = await tempMemory({ onProgress });
  await memory.remember("Keeps bees", { subject: "ada" });
  await memory.keys.rotate();
  expect(new Set(await Promise.all(codes))).toEqual(new Set(["inside_transaction"]));
  expect((await memory.forgetSubject("ada")).erased).toHaveLength(1);
});
