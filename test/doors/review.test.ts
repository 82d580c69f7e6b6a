import { expect, test } from "vitest";
import { memseal } from "../support/commands.js";
import { tempMemory } from "../support/memory.js";
import { overStdio } from "./support.js";

test("a model that would archive the owner's fact is told that it waits, and the command shows and grants it", async () => {
  const { memory, path } = await tempMemory();
  const { id } = await memory.remember("Two must sign");
  const { call } = await overStdio(["--db", path]);
  const { structuredContent } = await call("memory_refute", { id, amount: 1, reason: "One signed today" });
  expect(structuredContent).toMatchObject({ id, status: "active", outcome: "held" });
  const [, request] = /memseal approve (\w+)/.exec(structuredContent.message);

  const { stdout } = await memseal(["review", "--db", path]);
  for (const shown of [request, "archives_protected", "Two must sign", "One signed today"]) {
    expect(stdout).toContain(shown);
  }
  expect((await memseal(["approve", request, "--db", path])).stdout).toContain("the record is archived");
  expect((await memory.get(id)).status).toBe("archived");
});
