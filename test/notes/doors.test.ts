import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { launch } from "../doors/support.js";
import { builtFile, memseal } from "../support/commands.js";
import { filesUnder } from "../support/files.js";
import { folderOf, GARDEN } from "./folder.js";

const serve = (...args) =>
  launch({ command: process.execPath, args: [builtFile("memseal.js"), "notes", "mcp", ...args] });

test("the commands report, preview and link, and make no store", async () => {
  const { dir, notes, read } = await folderOf(GARDEN);
  const env = { MEMSEAL_DB: join(dir, "memory.db") };
  const run = (...args) => memseal(["notes", ...args], { env });
  expect((await run("report", dir, "--json")).json()).toEqual(await notes.maintenanceReport());
  expect((await run("report", dir)).stdout).toMatch(/^5 notes, 60%.*Dead links \(1\)\n {2}home.md:3 {2}Pickling/s);
  expect((await run("link", dir)).stdout).toContain("Would change 1 note");
  expect(read("garden/bokashi.md")).toBe(GARDEN["garden/bokashi.md"]);
  expect((await run("link", dir, "--apply")).stdout).toContain("Changed 1 note");
  expect(read("garden/bokashi.md")).toContain("[[compost]]");
  expect(await run("link", "", "--apply")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("not a folder"),
  });
  expect(await run("report", dir, "--stale-days", "soon")).toMatchObject({ status: 2, stdout: "" });
  expect(existsSync(env.MEMSEAL_DB)).toBe(false);
});

test("every MCP tool answers inside the fence, and only apply_links writes, when told to", async () => {
  const { dir, read } = await folderOf(GARDEN);
  const before = filesUnder(dir);
  const { tools, call, data } = await serve(dir);
  const calls = {
    index_status: [{}, '"notes":5'],
    relevant_notes: [{ query: "rye" }, "kitchen/sourdough.md"],
    coverage_gap: [{ question: "rye or spelt?" }, '"missing":["spelt"]'],
    find_gaps: [{ limit: 1 }, '"unlinked":["garden/bokashi.md"]'],
    bridge_candidates: [{ note: "bokashi" }, '"shared_words":["fermentation"'],
    extract_claims: [{ note: "sourdough" }, '"line":3'],
    idea_methods: [{}, "bridge_candidates"],
    maintenance_report: [{ stale_days: 100_000, limit: 1 }, '"orphans":2,"stale":0'],
    apply_links: [{}, '"dry_run":true'],
  };
  expect(tools.map(({ name }) => name)).toEqual(Object.keys(calls));
  for (const [name, [input, expected]] of Object.entries(calls)) {
    expect((await call(name, input)).content[0].text.split("<<<")[1], name).toContain(expected);
  }
  expect(await (await serve(dir, "--read-only")).call("apply_links", { dry_run: false })).toMatchObject({
    isError: true,
  });
  expect(filesUnder(dir)).toEqual(before);
  expect((await data("apply_links", { dry_run: false })).changed).toHaveLength(1);
  expect(read("garden/bokashi.md")).toContain("[[compost]]");
});
