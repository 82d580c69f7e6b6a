// docs/formats.md is all that the writer of another verifier has, so it is held against the source.
import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { NOT_PROVEN_1 } from "../../verify/documents/version-1.js";
import { NOT_PROVEN } from "../../verify/documents/version-2.js";
import { tempDir } from "../support/files.js";

const page = readFileSync("docs/formats.md", "utf8");
const blocks = (language) =>
  Array.from(page.matchAll(/^```(\w*)\n(.*?)^```/gms))
    .filter(([, its]) => its === language)
    .map(([, , text]) => text);

/** The page's types, by the file that exports one of the same name. Those that they are made of are compared with them. */
const SOURCES = {
  "src/ledger/entry": ["Status", "Policy", "HiddenKind", "ChangeAction", "EventAction"],
  "src/records/model": ["RecordBody", "ChangeBody", "PartyBody"],
  "src/records/forget/erase": ["ErasureBody"],
  "src/audit/documents": ["Report", "Disclosure", "Certificate", "DecisionProof"],
};

test("its types and closed sets are those of the source", { tags: "slow" }, () => {
  // Two types are the same if each is assignable to the other, as they are and with no member optional.
  const comparisons = Object.entries(SOURCES).flatMap(([file, names]) =>
    names.flatMap((name) => {
      const ours = `import(${JSON.stringify(resolve(`${file}.js`))}).${name}`;
      const pairs = [
        [name, ours],
        [`Whole<${name}>`, `Whole<${ours}>`],
      ];
      return pairs.flatMap(([a, b]) => [`((it: ${a}): ${b} => it);`, `((it: ${b}): ${a} => it);`]);
    }),
  );
  const whole = "type Whole<T> = string extends keyof NonNullable<T> ? T : { [Name in keyof T]-?: Whole<T[Name]> };";
  const folder = tempDir();
  writeFileSync(join(folder, "page.mts"), [...blocks("ts"), whole, ...comparisons, "export {};"].join("\n"));
  const compilerOptions = { typeRoots: [resolve("node_modules/@types")] };
  const project = { extends: resolve("tsconfig.json"), compilerOptions, include: ["page.mts"] };
  writeFileSync(join(folder, "tsconfig.json"), JSON.stringify(project));
  const { stdout, status } = spawnSync(resolve("node_modules/.bin/tsc"), ["-p", folder], { encoding: "utf8" });
  expect([stdout, status]).toEqual(["", 0]);
});

test("it gives a report's fixed sentences to the letter", () => {
  expect(blocks("json").map((text) => JSON.parse(text))).toEqual(expect.arrayContaining([NOT_PROVEN_1, NOT_PROVEN[2]]));
});

test("it sends its reader to no source file", () => {
  expect(page.match(/\b(?:src|verify|anchor|keys|base)\/[\w/-]+/g)).toBeNull();
});
