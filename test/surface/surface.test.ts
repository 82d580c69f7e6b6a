// @module-tag slow
import { readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { openProject } from "../../scripts/generate/compiler.mjs";
import { tempDir } from "../support/files.js";
import { tempMemory } from "../support/memory.js";
import { listCodes, listEnvironment } from "./codes.js";
import { listCommands, listRoutes, listTools } from "./doors.js";
import { listExports } from "./exports.js";
import { compare } from "./listing.js";
import { codeIn, readManual, upgradeSteps } from "./mentions.js";
import { listPython } from "./python.js";

const { compiler, snapshot, project } = openProject();
afterAll(() => compiler.close());
const library = listExports(project);

const fileOf = (name) => `fixtures/surface/${name}.txt`;
const manual = readManual();

const LISTERS = {
  library: () => library.lines,
  commands: listCommands,
  routes: async () => listRoutes((await tempMemory()).memory),
  tools: async () => listTools((await tempMemory()).memory),
  python: listPython,
  codes: () => listCodes(project),
  environment: () => listEnvironment(project),
};

test.each(Object.keys(LISTERS))("all that fixtures/surface/%s.txt promises is still offered", async (name) => {
  const steps = upgradeSteps(readFileSync("CHANGELOG.md", "utf8"));
  const accept = import.meta.env.MODE === "accept";
  const { broken, stale } = compare(fileOf(name), await LISTERS[name](), { manual, steps, accept });
  expect(broken, "Promised to users, removed or changed, and in no upgrade step of CHANGELOG.md").toEqual([]);
  expect(stale, "`npm run surface` brings the listing up to date").toEqual([]);
});

test("every type that a function takes or gives by name is exported", () => {
  expect(library.unnamed).toEqual([]);
});

describe("the manual has", () => {
  const inCode = codeIn(manual);
  const lacks = (name) => !new RegExp(`(?<![\\w-])${name}(?![\\w-])`).test(inCode);
  const camelCase = (flag) => flag.slice(2).replace(/-(.)/g, (_, letter) => letter.toUpperCase());

  test.each([
    ["code", "codes", /^\w+/g, lacks],
    ["command", "commands", /(?<=^memseal )[\w-]+(?<! -.*)(?: [a-z][\w-]*)?/g, lacks],
    // The manual says once that a flag is the library's option in kebab-case.
    ["flag", "commands", /--[\w-]+/g, (flag) => lacks(flag) && lacks(camelCase(flag))],
    [
      "route",
      "routes",
      /(?<=^POST \/v1\/)\w+/g,
      (route) => lacks(route) && lacks(camelCase(`--${route.replaceAll("_", "-")}`)),
    ],
    ["tool", "tools", /(?<=^(?:notes mcp|mcp|framework) )\w+/g, lacks],
    ["environment variable", "environment", /\w+/g, lacks],
    ["exported function and class", "library", /(?<=^memseal\S* )\w+(?=: )/g, lacks],
    ["method of the facade", "library", /(?<=^Memory\.(?:\w+\.)?)\w+(?=: \()/g, lacks],
  ])("every %s", async (_, name, pattern, isMissing) => {
    const found = [...new Set((await LISTERS[name]()).flatMap((line) => line.match(pattern) ?? []))];
    expect(found.length).toBeGreaterThan(5);
    expect(found.filter(isMissing)).toEqual([]);
  });
});

describe("the pin", () => {
  test.each([
    ["a removed export", "src/index.ts", /export \{ fence \}.*/, "", /^memseal fence: /],
    [
      "a parameter of another type",
      "src/records/operations.ts",
      /(?<=confirm: operation\(.*?parameters: \()id: string/s,
      "id: number",
      /^Memory\.confirm: /,
    ],
    ["an option made required", "src/memory/open.ts", "keyring?: string", "keyring: string", /^OpenOptions\.keyring\?/],
    [
      "a new required option",
      "src/memory/open.ts",
      "path: string;",
      "path: string; size: number;",
      /^OpenOptions requires /,
    ],
    [
      "a result that may now be missing",
      "src/records/list.ts",
      "scopes: number",
      "scopes: number | null",
      /^Stats\.scopes: /,
    ],
  ])("notices %s", (_, file, from, to, line) => {
    const edited = readFileSync(file, "utf8").replace(from, to);
    compiler.runWithTemporaryFileUpdate(snapshot, resolve(file), edited, (changed) => {
      const { broken } = compare(fileOf("library"), listExports(changed.getProjects()[0]).lines, { manual });
      expect(broken).toContainEqual(expect.stringMatching(line));
    });
  });

  const PINNED = ['list --kind <word>: "event" | "fact"', "list --limit <number>"];
  function accepted(lines, { manual = "`list --kind --limit --new`", steps = "" } = {}) {
    const file = join(tempDir(), "listing.txt");
    writeFileSync(file, PINNED.join("\n"));
    return {
      ...compare(file, lines, { manual, steps, accept: true }),
      listing: readFileSync(file, "utf8").trim().split("\n"),
    };
  }

  test("accepts a new flag and a new word", () => {
    const grown = ['list --kind <word>: "event" | "fact" | "state"', "list --limit <number>", "list --new"];
    expect(accepted(grown)).toEqual({ broken: [], stale: [], listing: grown });
  });

  test("promises no name that the manual does not show", () => {
    expect(accepted([...PINNED, "list --hidden"]).listing).toEqual(PINNED);
  });

  test("accepts a break that an upgrade step names, and no other", () => {
    const steps = "Give `size` in the place of `limit`.";
    expect(accepted([PINNED[0]], { steps })).toEqual({ broken: [], stale: [], listing: [PINNED[0]] });
    expect(accepted([], { steps })).toMatchObject({ broken: [PINNED[0]], listing: PINNED });
  });

  test("reads the upgrade steps of the coming release alone", () => {
    const release = (name, mended, step) => `## ${name}\n\n### Upgrading\n\n${step}\n\n### Mended\n\n${mended}\n\n`;
    const steps = upgradeSteps(release("Unreleased", "`kind`", "`limit`") + release("0.1.0", "", "`cursor`"));
    expect(codeIn(steps)).toBe("`limit`");
  });

  test.each([
    ["a dropped flag", [PINNED[0], "list --new"], PINNED[1]],
    ["a dropped word", ['list --kind <word>: "fact" | "state"', PINNED[1]], PINNED[0]],
  ])("refuses %s, even once the manual has dropped it too, and then writes nothing", (_, lines, broken) => {
    expect(accepted(lines, { manual: "`list`" })).toMatchObject({ broken: [broken], listing: PINNED });
  });
});
