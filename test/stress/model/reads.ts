// What the facade's reads should say, given the model.
import { expect } from "vitest";
import { allRecords } from "../support.js";
import { expectSame } from "./checks.js";
import { GRADES, gradeOf, nameOf, passes, warrantOf, witnessCount } from "./gate.js";
import { idsOf, isActive } from "./model.js";

const brief = ({ id, text, status, scope, subject, source, key, confidence }, derivedFrom) => ({
  ...{ id, text, status, scope, subject, source, key },
  derivedFrom: derivedFrom.toSorted(),
  confidence: confidence.toFixed(6),
});
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

function tally(words) {
  const counts = {};
  for (const word of words) counts[word] = (counts[word] ?? 0) + 1;
  return counts;
}

/** After every step: all records, an agent's view, and one record's recall and standing. */
export async function expectAgreement({ memory, model }, { scope, subject, nth }) {
  const { records } = await memory.list({ limit: 1000 });
  expect(records.map((record) => brief(record, record.derivedFrom))).toEqual(
    model.records.map((record) => brief(record, idsOf(record.parents))),
  );
  const seenByAgent = model.records.filter(
    (record) =>
      record.scope === scope &&
      (subject ?? record.subject) === record.subject &&
      !/held|rejected/.test(record.status) &&
      !model.isSlashed(record),
  );
  expect(idsOf((await memory.as({ agent: "other", scope }).list(subject && { subject })).records)).toEqual(
    idsOf(seenByAgent),
  );
  expect(idsOf(await memory.review.list())).toEqual(idsOf(model.records.filter(({ status }) => status === "held")));

  const ordinary = model.all.filter(({ collection }) => !collection);
  const sought = ordinary[nth % ordinary.length];
  if (!sought) return;
  const [matching, within] = [model.matching(sought.text, sought.scope), { scope: sought.scope, limit: 100 }];
  const query = sought.text.replace(/ (again|\d)$/, "");
  expectSame(await memory.recall(query, within), matching);
  const trusted = matching.filter((record) => passes(model, record));
  expectSame((await memory.search(query, { ...within, influenceOnly: true })).hits, trusted);
  expect((await memory.get(sought.id))?.text).toBe(sought.status === "forgotten" ? undefined : sought.text);
}

async function expectStanding({ memory, model }) {
  for (const record of model.records) {
    const { good, bad } = record;
    const standing = await memory.trust.standing(record.id);
    expect(standing).toMatchObject({ good, bad, warrant: warrantOf(model, record) });
    expect([standing.barrier === "slashed", standing.witnesses.length]).toEqual([
      model.isSlashed(record),
      witnessCount(model, record),
    ]);
    expect((await memory.trust.grade(record.id)).grade).toBe(gradeOf(model, record));
  }
  const wanted = [...model.parties].flatMap(([key, { slashed, spent, drift, hasCase }]) => {
    const own = model.living.filter(({ scope, source }) => key === `${scope}/${source}`);
    const standing = { records: own.length, good: sum(own.map(({ good }) => good)), slashed, spent, drift, hasCase };
    return own.length > 0 || slashed || spent > 0 || drift > 0 ? [[key, standing]] : [];
  });
  const byKey = (sources) =>
    new Map(
      sources.map(({ scope, source, records, good, slashed, spent, drift, caseSince }) => [
        `${scope}/${source}`,
        { records, good, slashed, spent, drift, hasCase: caseSince !== undefined },
      ]),
    );
  expect(byKey(await memory.trust.sources())).toEqual(new Map(wanted));
  expect(byKey(await memory.trust.cases())).toEqual(new Map(wanted.filter(([, { hasCase }]) => hasCase)));
}

async function expectTotals({ memory, model }) {
  const { records, living } = model;
  const [stats, active] = [await memory.stats(), records.filter(isActive)];
  expect(stats.byStatus).toEqual(tally(records.map(({ status }) => status)));
  expect(stats.log.forgotten).toBe(model.all.length - living.length);
  expect((await allRecords(memory)).map(({ id, status }) => [id, status])).toEqual(
    living.map(({ id, status }) => [id, status]),
  );
  expect((await memory.supersessionReport()).byPolicy).toEqual(tally(records.flatMap(({ policy }) => policy ?? [])));
  expect(sum((await memory.valueByCohort()).map(({ value }) => value))).toBeCloseTo(
    sum(active.map((one) => model.worthOf(one))),
    6,
  );
  expectSame(
    await memory.aliases(),
    living.filter(({ collection }) => collection === "alias"),
  );
  expect(await memory.consolidations()).toMatchObject(model.consolidations.map(({ id, undone }) => ({ id, undone })));
  expect(await memory.checkAttribution()).toMatchObject({ ok: true, records: living.length });

  const heldSubjects = [...model.parties].flatMap(([key, { isOnHold }]) => (isOnHold ? key : []));
  const holds = (await memory.holds.list()).map(({ id, scope, subject }) => id ?? `${scope}/${subject}`);
  expectSame(holds, [...living.filter(({ isOnHold }) => isOnHold), ...heldSubjects]);

  // A summary repeats one text of its pair, and so contradicts the other too.
  const clashing = model.pairs.flatMap((pair) =>
    pair.clashes ? [pair.map((one) => active.filter(({ text }) => text === one.text))] : [],
  );
  const pairs = clashing.flatMap(([these, those]) =>
    these.flatMap((one) => those.map((other) => idsOf([one, other]).sort().join())),
  );
  const found = [];
  for (const scope of ["home", "work"]) found.push(...(await memory.contradictions({ scope })));
  expectSame(
    found.map((contradiction) => idsOf(contradiction.records).sort().join()),
    pairs,
  );
}

async function expectRecord({ memory, model }, record) {
  const { id, text, scope, subject, key } = record;
  const versions = idsOf(model.living.filter(({ fact }) => fact === record.fact));
  expect(idsOf(await memory.timeline(id))).toEqual(versions);
  if (key && subject) {
    expect(idsOf(await memory.history(key, { scope, subject }))).toEqual(versions);
    const conflicts = await memory.checkConflict("Somewhere else", { scope, subject, key, object: "else" });
    expectSame(
      conflicts.map((conflict) => conflict.record),
      model.versionsOf(record.fact).filter(isActive),
    );
  }

  const [provenance, above] = [await memory.provenance(id), model.above(record)];
  expect(provenance.ancestorCount).toBe(above.length);
  // A premise that was linked later passes no source on, and its source is shown all the same.
  const ancestral = model.amongLiving(above).flatMap(({ source }) => source ?? []);
  expect(new Set(provenance.sources)).toEqual(new Set([...record.sources.map(nameOf), ...ancestral]));
  const weakest = Math.min(...model.amongLiving([record], above).map((one) => GRADES.indexOf(gradeOf(model, one))));
  expect((await memory.trust.convergenceReport(id)).grade).toBe(GRADES[weakest]);

  const [query, within] = [text.replace(/ (again|\d)$/, ""), { scope, limit: 100 }];
  const { citations, omitted } = await memory.context(query, { ...within, tokens: 100_000 });
  expectSame([...citations, ...omitted], model.matching(text, scope));
  expect((await memory.bisect(query, id, within)).outcome === "in_place").toBe(model.isServed(record));
  expect(await memory.imports.knows(id)).toBe(true);
  expect((await memory.prove(id)).proven.body.text).toBe(text);
}

async function expectErasures({ memory, context, model }) {
  const forgotten = model.all.filter(({ status }) => status === "forgotten");
  // The model has no register, which keeps a scope's name in a record of its own until `panic`.
  const ofRegister = context.store.read(({ catalog }) =>
    catalog.tombstones().filter(({ owner }) => catalog.hiddenKind(owner) === "request"),
  );
  expect(await memory.governanceReport()).toMatchObject({
    verdict: { ok: true },
    proven: { records: forgotten.length + ofRegister.length },
  });
  for (const [requestId, records] of [...model.requests].slice(-1)) {
    expectSame((await memory.erasureCertificate(requestId)).proven.records, records);
    expect((await memory.prove(records[0].id)).proven).toMatchObject({ body: null, tombstone: expect.any(Object) });
  }
}

/** Every other read. It costs more, so it is a step of its own, and ends each series. */
export async function inspect(world, { target }) {
  await expectStanding(world);
  await expectTotals(world);
  await expectErasures(world);
  if (target) await expectRecord(world, target);
}
