// test/records/histories.test.ts does the same for the versions of a key in time.
import fc from "fast-check";
import { expect, test } from "vitest";
import { everythingReadable, tempMemory, testClock } from "../support/memory.js";
import { SMALL_SEGMENTS, textOf } from "./children/talk.js";
import { Model } from "./model.js";
import { STEPS } from "./model-steps.js";
import { allRecords, NO_HURRY, SEED, scaled } from "./support.js";

const step = fc.record({
  name: fc.constantFrom(...Object.keys(STEPS), "version", "version", "derive", "derive", "derive", "forget", "hearsay"),
  scope: fc.constantFrom("home", "work"),
  subject: fc.constantFrom("Ana", "Ben", undefined),
  nth: fc.nat(1000),
  flag: fc.boolean(),
});

const idsOf = (records) => records.map(({ id }) => id);
const brief = ({ id, text, status, scope, subject, key, confidence }, derivedFrom) => ({
  ...{ id, text, status, scope, subject, key, derivedFrom },
  confidence: confidence.toFixed(6),
});

async function expectAgreement({ memory, model }, { scope, subject, nth }) {
  const { records } = await memory.list({ limit: 1000 });
  expect(records.map((record) => brief(record, record.derivedFrom))).toEqual(
    model.records.map((record) => brief(record, idsOf(record.parents))),
  );
  const seenByAgent = model.records.filter(
    (record) =>
      record.scope === scope && (subject ?? record.subject) === record.subject && !/held|rejected/.test(record.status),
  );
  expect(idsOf((await memory.as({ agent: "other", scope }).list({ subject })).records)).toEqual(idsOf(seenByAgent));
  expect(idsOf(await memory.review.list())).toEqual(idsOf(model.records.filter(({ status }) => status === "held")));

  const sought = model.all[nth % model.all.length];
  if (!sought) return;
  const current = model.records.filter(({ text, status }) => text === sought.text && status === "active");
  expect(idsOf(await memory.recall(sought.text, { scope: sought.scope }))).toEqual(idsOf(current));
  expect((await memory.get(sought.id))?.text).toBe(sought.status === "forgotten" ? undefined : sought.text);
}

test(
  "after any series of calls, the facade agrees with a model that is one array",
  async () => {
    const statusesSeen = new Set();
    const property = fc.asyncProperty(fc.array(fc.noBias(step), { maxLength: 60, size: "max" }), async (steps) => {
      const clock = testClock();
      const open = (path) => tempMemory({ path, clock, segmentSizes: SMALL_SEGMENTS });
      const world = { ...(await open(undefined)), model: new Model() };
      world.reopen = async (path) => {
        await world.memory.close();
        Object.assign(world, await open(path));
      };
      const { model } = world;
      const since = await world.memory.checkpoint();
      for (const [at, choice] of steps.entries()) {
        clock.advance(60_000);
        const target = model.records[choice.nth % model.records.length];
        await STEPS[choice.name](world, { ...choice, target, text: textOf(`${at}`) });
        await expectAgreement(world, choice);
        for (const { status } of model.all) statusesSeen.add(status);
      }
      expect((await world.memory.verify({ since })).problems).toEqual([]);
      expect(idsOf(await allRecords(world.memory))).toEqual(idsOf(model.living));
      const readable = everythingReadable(world.context);
      for (const { text } of model.all) {
        expect(readable.includes(text.split(" ")[0])).toBe(model.living.some((other) => other.text === text));
      }
      await world.memory.close();
    });
    await fc.assert(property, { seed: SEED, numRuns: scaled(10, 150), endOnFailure: true });
    expect([...statusesSeen].sort()).toEqual(
      "active archived forgotten held invalidated rejected superseded".split(" "),
    );
  },
  NO_HURRY,
);
