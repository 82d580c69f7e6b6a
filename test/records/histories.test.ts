// Random histories against a model that knows nothing of statuses: it keeps what was done, and answers from that.
// @module-tag slow

import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { mend } from "../../src/store/check/mend.js";
import { partsOf } from "../../src/store/parts.js";
import { tempDir } from "../support/files.js";
import { tempMemory, testClock } from "../support/memory.js";

const HISTORIES = 1000;
const HOUR = 3_600_000;

const key = fc.constantFrom("a", "b");
const value = fc.constantFrom("red", "green", "blue", "grey");
const step = fc.oneof(
  {
    weight: 5,
    arbitrary: fc.record({
      does: fc.constant("write"),
      key,
      value,
      reaffirm: fc.boolean(),
      hoursAhead: fc.oneof(fc.constant(undefined), fc.constantFrom(-30.25, -4.25, -1.25, 1.25, 3.25)),
    }),
  },
  { weight: 2, arbitrary: fc.record({ does: fc.constant("derive"), key }) },
  { weight: 2, arbitrary: fc.record({ does: fc.constant("correct"), key, value }) },
  { weight: 2, arbitrary: fc.record({ does: fc.constant("revert"), key }) },
  { weight: 1, arbitrary: fc.record({ does: fc.constant("forget"), key }) },
);

class Model {
  /** { id, key, value, from, at, replaced } */
  versions = [];
  /** { id, parent, at, ends: [{ at, from }] } */
  conclusions = [];

  of = (key, knownAt = Infinity) =>
    this.versions.filter((v) => v.key === key && v.at <= knownAt).sort((l, r) => l.from - r.from || l.at - r.at);
  current = (key, time, knownAt) => this.of(key, knownAt).findLast((version) => version.from <= time);

  /** A write that is dated after the value was replaced is a return to it. */
  isEcho(key, value, now, datedFrom = -Infinity) {
    const [current, versions] = [this.current(key, now), this.of(key)];
    const isEchoed = (old, place) =>
      old !== current && old.from <= now && old.value === value && datedFrom <= versions[place + 1].from;
    return current?.value !== value && versions.some(isEchoed);
  }

  add(version, { isCorrection = false } = {}) {
    const { key, value, from, at } = version;
    const [replaced, current] = [this.current(key, from), this.current(key, at)];
    const changesValue = replaced && replaced.value !== value && !(current && from < current.from);
    const isStale = (parent) =>
      (isCorrection && parent === replaced) ||
      (changesValue && parent.key === key && parent.value === replaced.value && parent.from <= from);
    for (const conclusion of this.conclusions) {
      const stillHolds = conclusion.ends.every((end) => end.from > at);
      if (stillHolds && isStale(conclusion.parent)) conclusion.ends.push({ at, from });
    }
    this.versions.push({ ...version, replaced });
  }

  valueBefore(key, now) {
    const current = this.current(key, now);
    if (!current) return undefined;
    let old = current.replaced;
    while (old?.value === current.value) old = old.replaced;
    const all = this.of(key);
    return (old ?? all.slice(0, all.indexOf(current)).findLast((version) => version.value !== current.value))?.value;
  }

  answer(asOf, knownAt) {
    const holds = ({ at, ends }) =>
      at <= knownAt && at <= asOf && ends.every((end) => end.at > knownAt || end.from > asOf);
    return [...["a", "b"].flatMap((key) => this.current(key, asOf, knownAt) ?? []), ...this.conclusions.filter(holds)]
      .map(({ id }) => id)
      .sort();
  }
}

async function play(memory, model, { does, key, value, reaffirm, hoursAhead }, now) {
  const current = model.current(key, now);
  const text = `paint ${key} ${value} ${now}`;
  if (does === "write") {
    const from = now + (hoursAhead ?? 0) * HOUR;
    const { id, outcome } = await memory.remember(text, {
      key,
      object: value,
      reaffirm,
      validFrom: hoursAhead && new Date(from),
    });
    const isRetired = !reaffirm && model.isEcho(key, value, now, hoursAhead && from);
    expect(outcome === "retired").toBe(isRetired);
    if (!isRetired) model.add({ id, key, value, from, at: now });
  } else if (does === "revert") {
    const before = model.valueBefore(key, now);
    const result = await memory
      .revert(key)
      .catch((error) => expect(error.code).toMatch(/nothing_to_revert|key_not_found/) && undefined);
    expect(result && (await memory.get(result.id)).object).toBe(before);
    if (result) model.add({ id: result.id, key, value: before, from: now, at: now });
  } else if (current && does === "correct") {
    const { id } = await memory.correct(current.id, text, { object: value });
    model.add({ id, key, value, from: now, at: now }, { isCorrection: true });
  } else if (current && does === "derive") {
    const { id } = await memory.remember(`paint conclusion ${now}`, { derivedFrom: [current.id] });
    const due = model.of(key).find((version) => version.from > now && version.value !== current.value);
    model.conclusions.push({ id, parent: current, at: now, ends: due ? [{ at: now, from: due.from }] : [] });
  } else if (current) {
    await memory.forget(current.id, { withDerived: false });
    model.versions = model.versions.filter((version) => version.key !== key);
  }
}

async function expectAnswers(memory, { scope, model, questions, steps }) {
  for (const [asOf, knownAt] of questions) {
    const hits = await memory.recall("paint", {
      scope,
      limit: 50,
      asOf: new Date(asOf),
      knownAt: knownAt && new Date(knownAt),
    });
    const context = JSON.stringify({ steps, asOf, knownAt });
    expect(hits.map(({ id }) => id).sort(), context).toEqual(model.answer(asOf, knownAt ?? Infinity));
  }
}

test("in 1,000 random histories every asOf and knownAt answer is the model's: live, reopened and rebuilt", async () => {
  const samples = fc.sample(fc.array(step, { minLength: 4, maxLength: 10 }), { numRuns: HISTORIES, seed: 20_260_101 });
  let answered = 0;
  for (let first = 0; first < HISTORIES; first += 50) {
    const clock = testClock();
    const options = { path: join(tempDir(), "m.db"), clock };
    const live = await tempMemory(options);
    partsOf(live.context.store).sql.database.pragma("synchronous = OFF");
    const histories = [];
    for (const [number, steps] of samples.slice(first, first + 50).entries()) {
      const history = { scope: `history ${number}`, model: new Model(), steps, questions: [] };
      const memory = live.memory.as({ scope: history.scope });
      const start = clock();
      for (const each of steps) {
        clock.advance(HOUR);
        await play(memory, history.model, each, clock());
      }
      const times = [-10, ...steps.map((_, hour) => hour + 1.5), 20].map((hours) => start + hours * HOUR);
      history.questions = times.flatMap((asOf, n) => [[asOf], [asOf, times[(3 * n + number) % times.length]]]);
      await expectAnswers(live.memory, history);
      answered += history.questions.filter(
        ([asOf, knownAt]) => history.model.answer(asOf, knownAt ?? Infinity).length > 0,
      ).length;
      histories.push(history);
    }
    await live.memory.close();

    const { memory, context } = await tempMemory(options);
    for (const history of histories) await expectAnswers(memory, history);
    await mend(context.store, (store) => context.index.rebuild(store));
    for (const history of histories) await expectAnswers(memory, history);
    expect((await memory.verify()).problems).toEqual([]);
    await memory.close();
  }
  expect(answered).toBeGreaterThan(5 * HISTORIES);
});
