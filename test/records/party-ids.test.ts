// A writer remembers the ids of its parties. None may outlive the party, or the record would escape its subject's erasure.
import { expect, test } from "vitest";
import { tempMemory } from "../support/memory.js";

const about = { subject: "Ana" };
const ENDINGS = {
  async "forgotten here"(memory) {
    await memory.remember("Ana rows.", about);
    await memory.forgetSubject("Ana");
  },
  async "forgotten by another writer"(memory, other) {
    await memory.remember("Ana rows.", about);
    await other.forgetSubject("Ana");
  },
  async "rolled back"(memory) {
    const batch = [
      { text: "Ana rows.", ...about },
      { text: "So she is fit.", derivedFrom: ["0".repeat(32)] },
    ];
    await expect(memory.rememberMany(batch)).rejects.toMatchObject({ code: "unknown_parent" });
  },
};

test.each(Object.entries(ENDINGS))("a subject that was %s is made afresh by the next write", async (_name, end) => {
  const { memory, path } = await tempMemory();
  const { memory: other } = await tempMemory({ path });
  await end(memory, other);
  const { id } = await memory.remember("Ana sails.", about);
  expect((await other.forgetSubject("Ana")).erased).toEqual([id]);
  expect((await memory.verify()).problems).toEqual([]);
});
