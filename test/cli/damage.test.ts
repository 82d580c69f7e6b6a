// @module-tag slow
import { expect, test } from "vitest";
import { memseal } from "../support/commands.js";
import { tempMemory, withDatabase } from "../support/memory.js";

test("a damaged record stops a recall, and each cure that the refusal names works", async () => {
  const { memory, path } = await tempMemory();
  const [kettle] = await memory.rememberMany([{ text: "Ann owns a kettle" }, { text: "Ann owns a ladder" }]);
  await memory.close();
  withDatabase(path, (database) => database.prepare("DELETE FROM bodies WHERE owner = ?").run(kettle.id));
  const run = (...args) => memseal([...args, "--db", path]);
  const withLadder = { status: 0, stdout: expect.stringContaining("ladder") };

  expect(await run("recall", "owns")).toMatchObject({
    status: 1,
    stdout: "",
    stderr: expect.stringMatching(/`memseal verify`.*forget it by its id.*--skip-damaged/),
  });
  expect(await run("recall", "owns", "--skip-damaged")).toMatchObject({
    ...withLadder,
    stderr: expect.stringContaining(kettle.id),
  });
  expect(await run("verify")).toMatchObject({ status: 1, stdout: expect.stringContaining(kettle.id) });
  expect(await run("forget", kettle.id, "--yes")).toMatchObject({ status: 0 });
  expect(await run("recall", "owns")).toMatchObject({ ...withLadder, stderr: "" });
});
