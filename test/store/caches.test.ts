import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { rank } from "../../src/recall/rank.js";
import { commit } from "../../src/records/context.js";
import { forgetRecords } from "../../src/records/forget/forget.js";
import { draftOf } from "../../src/records/write/draft.js";
import { writeRecord } from "../../src/records/write/write.js";
import { Bodies } from "../../src/store/bodies.js";
import { tempMemory, testClock } from "../support/memory.js";

const WORDS = ["kiln", "glaze", "wheel", "slip"];
const record = fc.record({
  text: fc.array(fc.constantFrom(...WORDS), { minLength: 1, maxLength: 4 }).map((words) => words.join(" ")),
  subject: fc.constantFrom(undefined, "ann", "ben"),
  session: fc.constantFrom(undefined, "monday", "friday"),
});
const step = fc.record({
  process: fc.nat(1),
  writes: fc.array(record, { maxLength: 5 }),
  forgets: fc.option(fc.nat(), { freq: 2 }),
  searches: fc.boolean(),
  end: fc.constantFrom("commit", "dry run", "step taken back"),
});

const answersOf = (memory) =>
  Promise.all(
    WORDS.flatMap((word) => [memory.recall(word), memory.recall(word, { subject: "ann", withShared: true })]),
  );

test("after any writes, erasures and rehearsals by two processes, each answers as a fresh one does", {
  tags: "slow",
}, async () => {
  for (const steps of fc.sample(fc.array(step, { minLength: 12, maxLength: 12 }), { seed: 18, numRuns: 6 })) {
    const options = { clock: testClock(), segmentSizes: { segment: 8, tail: 6 } };
    const first = await tempMemory(options);
    const open = () => tempMemory({ ...options, path: first.path });
    const processes = [first, await open()];
    for (const { process, writes, forgets, searches, end } of steps) {
      const { context, memory } = processes[process];
      const { records } = await memory.list();
      const work = (writing) => {
        for (const fields of writes) writeRecord(writing, draftOf(writing, fields));
        if (forgets !== null && records.length > 0)
          forgetRecords(writing, { ids: [records[forgets % records.length].id] });
        if (searches) rank(writing, { query: "kiln", subject: "ann", withShared: true }, { limit: 3 });
      };
      if (end === "step taken back") await commit(context, (writing) => writing.store.rehearse(() => work(writing)));
      else await commit(context, work, end === "dry run");
      const fresh = await open();
      expect(await answersOf(processes[searches ? 1 - process : process].memory)).toEqual(
        await answersOf(fresh.memory),
      );
      await fresh.memory.close();
    }
    for (const { memory } of processes) expect((await memory.verify()).problems).toEqual([]);
  }
});

test("taking a rehearsal back opens no other record, and ranks none again", async () => {
  const { memory, context } = await tempMemory();
  await memory.rememberMany(Array.from({ length: 200 }, (_, n) => ({ text: `kiln note ${n}`, session: "monday" })));
  await memory.recall("kiln");
  const corpus = context.store.read((store) => context.index.corpus(store));
  await commit(
    context,
    (writing) => {
      writeRecord(writing, draftOf(writing, { text: "kiln rehearsed", session: "monday" }));
      context.index.corpus(writing.store);
    },
    true,
  );
  const opened = vi.spyOn(Bodies.prototype, "open");
  expect(context.store.read((store) => context.index.corpus(store))).toBe(corpus);
  expect(opened).not.toHaveBeenCalled();
  opened.mockRestore();
});
