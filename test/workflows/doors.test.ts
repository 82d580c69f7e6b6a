import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { newStorePath, overStdio } from "../doors/support.js";
import { builtFile, memseal, runNode } from "../support/commands.js";
import { tempDir } from "../support/files.js";

test("in the example, the second agent is not given the outdated procedure", async () => {
  const built = (_, path) =>
    `"${pathToFileURL(builtFile(manifest.exports[`.${path}`].default.replace("./dist/", "")))}"`;
  const script = join(tempDir(), "handoff.mjs");
  writeFileSync(script, readFileSync("examples/handoff.mjs", "utf8").replace(/"memseal(\/\w+|)"/g, built));
  const { status, stdout, stderr } = await runNode([script]);
  expect([status, stderr]).toEqual([0, ""]);
  const [before, after] = stdout.split("== After the change");
  expect(before).toMatch(/Schedule the SFTP upload.*Put the file in \/inbox/s);
  expect(after).toMatch(/Wrote the CSV formatter.*Arrange delivery.*HTTPS API/s);
  expect(after).not.toMatch(/SFTP|inbox/);
});

test("agents hand over and propose through MCP, and the owner judges on the command line", async () => {
  const db = ["--db", newStorePath()];
  const owner = async (...args) => {
    const run = await memseal([...args, ...db]);
    expect(run.stderr).toBe("");
    return run.stdout;
  };
  const { tools, data, call } = await overStdio([...db, "--tools", "workflows"]);
  const names = tools.map(({ name }) => name);
  expect(names.slice(-4)).toEqual(["memory_checkpoint", "memory_resume", "memory_skill", "memory_profile"]);

  const evidence = [(await data("memory_write", { content: "The shop has 5 seats" })).id];
  await data("memory_checkpoint", { task: "t", goal: "Add a seat", next_action: "Ask sales", evidence });
  expect((await data("memory_resume", { task: "t" })).handoff).toMatchObject({ next_action: "Ask sales", evidence });

  const { id } = await data("memory_skill", { action: "propose", name: "seats", steps: ["Open billing"], evidence });
  expect((await call("memory_skill", { action: "trial", name: "seats" })).isError).toBe(true);
  expect(await data("memory_skill", { action: "find" })).toEqual([]);
  expect(await owner("skill", "trial", id, "passed", "--task", "t", "--verifier", "ci")).toContain("[proven] seats");
  expect(await data("memory_skill", { action: "find", query: "billing" })).toMatchObject([{ steps: ["Open billing"] }]);

  await owner("profile", "define", "--fields", '{"seatCount":"number"}');
  const claim = await data("memory_profile", { subject: "shop", field: "seatCount", value: "5", evidence });
  await owner("approve", claim.id);
  expect((await data("memory_profile", { subject: "shop" })).fields).toMatchObject([{ name: "seatCount", value: 5 }]);

  const reader = await overStdio([...db, "--tools", "workflows", "--read-only"]);
  expect(await reader.data("memory_skill", { query: "billing" })).toHaveLength(1);
  expect((await reader.call("memory_profile", { subject: "shop", field: "seatCount", value: "9" })).isError).toBe(true);

  await owner("correct", evidence[0], "The shop has 6 seats");
  expect(await data("memory_resume", { task: "t" })).toMatchObject({ passed_over: [{ reason: "retired" }] });
  expect(await data("memory_skill", { action: "find" })).toEqual([]);
  expect(await owner("profile", "get", "shop")).toBe("seatCount: unknown\n");

  await owner("task", "checkpoint", "t", "--goal", "Add a seat", "--done", "Asked sales, twice", "--done", "Paid");
  expect(await owner("task", "resume", "t")).toBe("task: t\ngoal: Add a seat\ndone:\n- Asked sales, twice\n- Paid\n");
});
