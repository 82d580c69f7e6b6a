import { expect, test } from "vitest";
import { memseal } from "../support/commands.js";
import { memoryOf } from "./support.js";

test("recall, alias, context and bisect from the command line", async () => {
  const { path, ids } = await memoryOf([{ text: "Kestrel ships in early spring", meta: { n: 1 } }, "Kestrel slips"]);
  const run = (...args) => memseal([...args, "--db", path]);
  expect((await run("alias", "add", "Bluebird", "Kestrel")).status).toBe(0);
  const [aliases, hits, none, packed, bisected, bad] = await Promise.all([
    run("alias", "list"),
    run("recall", "bluebird", "--where", '{"n":1}', "--explain"),
    run("recall", "", "--json"),
    run("context", "spring", "--tokens", "50"),
    run("bisect", "kestrel", "spring"),
    run("recall", "x", "--where", '{"n":{"$like":1}}'),
  ]);
  expect(aliases.stdout).toContain("Bluebird = Kestrel");
  expect(hits.stdout).toMatch(
    /^ +[\d.]+ {2}\w{32} {2}Kestrel ships in early spring\n +matched: kestrel\n +words .*\n$/,
  );
  expect([none.status, none.json(), none.stderr]).toEqual([0, [], "The query has no words.\n"]);
  expect(packed.stdout).toMatch(/>>>\n\[1\] \(2026-01-01\) Kestrel ships in early spring\n<<<END/);
  expect(bisected.stdout).toContain(`${ids[1]}  Kestrel slips`);
  expect([bad.status, bad.stderr]).toEqual([2, expect.stringContaining("$like")]);
});
