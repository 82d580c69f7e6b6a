import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { workflows } from "../../src/workflows/index.js";
import { allRecords } from "../stress/support.js";
import { tempDir } from "../support/files.js";
import { tempMemory, testClock } from "../support/memory.js";

/** One set for each released format, oldest first. scripts/make-fixtures.mjs makes them. */
export const SETS = readdirSync("fixtures")
  .filter((name) => /^format-\d+$/.test(name))
  .sort((a, b) => a.localeCompare(b, "en", { numeric: true }));

export const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));
export const asJson = (value) => JSON.parse(JSON.stringify(value ?? null));

/** A copy to work on, since even opening a store writes beside it. Its clock stands where the set was made. */
export function copyOf(set) {
  const dir = tempDir();
  cpSync(join("fixtures", set), dir, { recursive: true });
  const file = (...names) => join(dir, ...names);
  const expected = readJson(file("expected.json"));
  const options = { path: file("store", "memory.db"), passphrase: expected.passphrase, clock: testClock(expected.at) };
  return {
    dir,
    file,
    expected,
    options,
    filesIn: (folder) => readdirSync(file(folder)).map((name) => file(folder, name)),
    open: (more = {}) => tempMemory({ ...options, create: false, ...more }),
  };
}

/** The sets that also hold a store under a key provider. */
export const PROVIDER_SETS = SETS.filter((set) => set !== "format-1");

export function providerCopyOf(set) {
  const copy = copyOf(set);
  const file = (...names) => copy.file("provider", ...names);
  const options = { path: file("store", "memory.db"), keyProvider: `file:${file("keys")}`, clock: copy.options.clock };
  const open = (more = {}) => tempMemory({ ...options, create: false, ...more });
  return { file, expected: copy.expected.provider, options, open };
}

export function answerTo(memory, { call, args }) {
  const roots = { memory, workflows: workflows(memory) };
  return call.split(".").reduce((group, name) => group[name], roots)(...args);
}

/** The store gives every record and every answer that it gave when its set was made. */
export async function expectAnswers(memory, { verifierKey, records, answers }) {
  expect(memory.verifierKey).toBe(verifierKey);
  expect(asJson(await allRecords(memory))).toMatchObject(records);
  for (const { gives, ...question } of answers) {
    expect({ gives: asJson(await answerTo(memory, question)) }, question.call).toMatchObject({ gives });
  }
}
