// test/records/histories.test.ts does the same for the versions of a key in time.
import fc from "fast-check";
import { expect, test } from "vitest";
import { everythingReadable, tempMemory, testClock } from "../support/memory.js";
import { SMALL_SEGMENTS, textOf } from "./children/talk.js";
import { methodsOf, NOT_MODELLED, watched } from "./model/coverage.js";
import { CUSTODY_STEPS } from "./model/custody-steps.js";
import { ERASURE_STEPS } from "./model/erasure-steps.js";
import { Model } from "./model/model.js";
import { expectAgreement, inspect } from "./model/reads.js";
import { RECORD_STEPS } from "./model/record-steps.js";
import { SLEEP_STEPS } from "./model/sleep-steps.js";
import { TRUST_STEPS } from "./model/trust-steps.js";
import { VERSION_STEPS } from "./model/version-steps.js";
import { NO_HURRY, SEED, scaled } from "./support.js";

const THEMES = [RECORD_STEPS, VERSION_STEPS, TRUST_STEPS, SLEEP_STEPS, ERASURE_STEPS];
const STEPS = Object.assign({ inspect }, CUSTODY_STEPS, ...THEMES);
const WRITES = ["remember", "version", "version", "quote", "derive", "derive", "twins", "hearsay"];

/** Besides writes and a few of any step, a series keeps to two themes, so that their steps meet often. */
const seriesOf = (themes) =>
  fc.array(
    fc.noBias(
      fc.record({
        name: fc.oneof(
          { weight: 2, arbitrary: fc.constantFrom(...WRITES) },
          { weight: 3, arbitrary: fc.constantFrom(...themes.flatMap(Object.keys)) },
          { weight: 1, arbitrary: fc.constantFrom(...Object.keys(STEPS)) },
        ),
        scope: fc.constantFrom("home", "home", "home", "work"),
        subject: fc.constantFrom("Ana", "Ben", undefined),
        source: fc.constantFrom("crm", "wiki", undefined),
        nth: fc.nat(1000),
        flag: fc.boolean(),
      }),
    ),
    { minLength: 20, maxLength: 80, size: "max" },
  );
const series = fc.noBias(fc.subarray(THEMES, { minLength: 2, maxLength: 2 })).chain(seriesOf);

async function play(steps, called = new Set()) {
  const clock = testClock();
  const world = { model: new Model(clock) };
  world.reopen = async (path) => {
    await world.memory?.close();
    const opened = await tempMemory({ path, clock, passphrase: world.passphrase, segmentSizes: SMALL_SEGMENTS });
    Object.assign(world, opened, { memory: watched(opened.memory, called) });
  };
  await world.reopen(undefined);
  const { model } = world;
  const since = await world.memory.checkpoint();
  for (const [at, choice] of [...steps, { ...steps.at(-1), name: "inspect" }].entries()) {
    clock.advanceDays(1);
    const [target, other] = [choice.nth, choice.nth >> 3].map((nth) => model.records[nth % model.records.length]);
    await STEPS[choice.name](world, { ...choice, target, other, text: textOf(`${at}`) });
    await expectAgreement(world, choice);
  }
  expect((await world.memory.verify({ since })).problems).toEqual([]);
  const readable = everythingReadable(world.context);
  for (const { text } of model.all.filter(({ isMade, collection }) => !(isMade && collection))) {
    const [word] = text.split(" ");
    expect(readable.includes(word)).toBe(model.living.some((other) => other.text.includes(word)));
  }
  await world.memory.close();
}

test(
  "after any series of calls, the facade agrees with a model that is one array",
  () =>
    fc.assert(
      fc.asyncProperty(series, (steps) => play(steps)),
      { seed: SEED, numRuns: scaled(6, 300), endOnFailure: true },
    ),
  NO_HURRY,
);

test("versions stay linked across one that retention has taken", async () => {
  const step = (name, nth = 0) => ({ name, scope: "home", subject: "Ana", source: undefined, nth, flag: false });
  const wait = Array(6).fill(step("reopen"));
  // The first version is not due, since it was withdrawn and not superseded. The two after it are.
  const corrections = [step("remember", 1), step("withdraw"), ...[0, 1, 2].map((nth) => step("correct", nth))];
  for (const end of [0, 1]) await play([...corrections, ...wait, step("retention"), step("forget", end)]);
  const revertedSlash = ["version", "slashRecord", "version", "revert"].map((name) => step(name));
  await play([...revertedSlash, ...wait, step("retention"), step("reinstateRecord")]);
});

test("each method of the facade is compared with the model, or is listed with a reason", async () => {
  const step = (nth) => (name) => ({ name, scope: "home", subject: "Ana", source: "crm", nth, flag: nth % 2 === 1 });
  const others = Object.keys(STEPS).filter((name) => !(name in ERASURE_STEPS || name in CUSTODY_STEPS));
  const steps = [
    ...["version", "inspect", "anchor", "upkeep", "depend", "import", "keys", "recover", "keys"].map(step(0)),
    ...["keys", ...others].map(step(1)),
    ...["keys", "forget", "holdRecord"].map(step(2)),
    ...["keys", "holdRecord"].map(step(3)),
    ...["remember", "forgetSubject", "retention", "remember", "remember"].map(step(4)),
    ...["depend"].map(step(7)),
    ...["depend", "panic"].map(step(8)),
  ];
  const called = new Set();
  await play(steps, called);
  const { memory } = await tempMemory();
  expect(
    methodsOf(memory)
      .filter((name) => !called.has(name))
      .sort(),
  ).toEqual(Object.keys(NOT_MODELLED).sort());
});
