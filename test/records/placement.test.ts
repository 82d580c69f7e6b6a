// Random histories, after each step of which the outlines must decide as the exhaustive rules do.
// @module-tag slow

import fc from "fast-check";
import { expect, test } from "vitest";
import { randomId } from "../../keys/random.js";
import { isoTime, POLICIES, STATUSES } from "../../src/ledger/entry.js";
import { importFile } from "../../src/migrate/index.js";
import { read } from "../../src/records/context.js";
import { isAdmitted, isRetired } from "../../src/records/model.js";
import { anyProtected } from "../../src/records/review/protection.js";
import { earlierValues } from "../../src/records/versions/history.js";
import { Versions } from "../../src/records/versions/versions.js";
import { place } from "../../src/records/write/placement.js";
import { findDuplicate } from "../../src/records/write/write.js";
import { tempMemory, testClock } from "../support/memory.js";
import { exhaustive } from "./exhaustive-placement.js";

const HOUR = 3_600_000;
const sometimes = (arbitrary, freq = 2) => fc.oneof({ weight: freq, arbitrary: fc.constant(undefined) }, arbitrary);
const hours = fc.constantFrom(-30, -2, -1, 0, 1, 3);
const said = fc.record({
  value: fc.constantFrom("red", "green", "blue", "grey"),
  isKeyed: fc.constantFrom(true, true, true, false),
  hasObject: fc.constantFrom(true, true, true, false),
  hours: sometimes(hours, 1),
  reaffirm: sometimes(fc.constant(true), 1),
  meta: sometimes(fc.constantFrom({ run: 1 }, { run: 2 }), 4),
  byAgent: fc.boolean(),
  parent: sometimes(fc.nat(), 4),
});
const DEEDS = "write write write write batch derive correct revert import confirm refute approve forget wait".split(
  " ",
);
const step = fc.record({
  deed: fc.constantFrom(...DEEDS),
  said,
  pick: fc.nat(),
  imported: fc.record({
    status: fc.constantFrom(...STATUSES),
    policy: sometimes(fc.constantFrom(...POLICIES)),
    endsIn: sometimes(hours, 1),
    kind: sometimes(fc.constant("preference"), 4),
  }),
  probes: fc.array(said, { minLength: 3, maxLength: 3 }),
});

const idsOf = (records = []) => records.map(({ id }) => id);
const chosen = (records, pick) => (pick === undefined ? undefined : records[pick % records.length]);

const fieldsOf = ({ value, isKeyed, hasObject, reaffirm, meta }) => ({
  text: `It is ${value}`,
  ...(isKeyed && { key: "colour", ...(hasObject && { object: value }) }),
  ...(reaffirm && { reaffirm }),
  ...(meta && { meta }),
});

/** A refusal is an outcome like any other, but a fault is not. */
const unlessRefused = (call) =>
  call.catch((error) => (error.name === "MemsealError" ? undefined : Promise.reject(error)));

function act({ memory, clock, records, agentsOnly }, { deed, said, pick, imported, probes }) {
  const writer = said.byAgent || agentsOnly ? memory.as({ agent: "bot" }) : memory;
  const timeIn = (ahead) => (ahead === undefined ? undefined : isoTime(clock() + ahead * HOUR));
  const inputOf = (one) => {
    const parent = chosen(records, one.parent);
    return { ...fieldsOf(one), validFrom: timeIn(one.hours), derivedFrom: parent && [parent.id] };
  };
  const { id = "0".repeat(32) } = chosen(records, pick) ?? {};
  const held = records.filter(({ state }) => state.status === "held");
  const row = {
    ...{ format: "memseal-export/1", id: randomId(), ...fieldsOf(said) },
    ...{ status: imported.status, policy: imported.policy, kind: imported.kind, supersedes: pick % 2 ? id : undefined },
    ...{
      valid_from: timeIn(said.hours),
      valid_to: timeIn(imported.endsIn),
      agent: writer === memory ? undefined : "bot",
    },
  };
  const deeds = {
    write: () => writer.remember(inputOf(said).text, inputOf(said)),
    batch: () => writer.rememberMany(probes.map(inputOf)),
    derive: () => (said.byAgent ? writer : memory).remember(`So ${pick}`, { derivedFrom: [id] }),
    correct: () => writer.correct(id, `It is ${said.value}`, { object: fieldsOf(said).object }),
    revert: () => writer.revert("colour"),
    import: () => importFile(memory, { content: JSON.stringify(row) }),
    confirm: () => writer.confirm(id),
    refute: () => writer.refute(id, { amount: 1 }),
    approve: () => memory.review[pick % 4 ? "approve" : "reject"](chosen(held, pick)?.id ?? id),
    forget: () => memory.forget(id, { withVersions: false, withDerived: false }),
    wait: async () => clock.advance(HOUR),
  };
  return unlessRefused(deeds[deed]());
}

function compare(reading, { probes, pick }, seen) {
  const { store } = reading;
  const plainly = exhaustive(reading);
  const correctable = plainly.all.filter((record) => isAdmitted(record) && !isRetired(record));
  const hasChildren = ({ seq }) => store.catalog.children(seq).length > 0;
  for (const [number, probe] of probes.entries()) {
    const corrected = number === 0 ? chosen(correctable, pick) : undefined;
    const from = store.now() + (probe.hours ?? 0) * HOUR;
    const content = {
      scope: "global",
      ...fieldsOf(probe),
      valid_from: probe.hours === undefined ? undefined : isoTime(from),
    };
    if (corrected) content.key = corrected.body.key;
    const newcomer = { content, from, corrected, isOwners: !probe.byAgent };
    const summary = ({ state, from, replaces, outdated, overtaken, goesBackFrom, takesOverLater }) => ({
      ...{ state, from, goesBackFrom, takesOverLater },
      ...{ replaces: replaces?.id, outdated: idsOf(outdated.filter(hasChildren)), overtaken: idsOf(overtaken) },
    });
    const [found, wanted] = [place(reading, newcomer), plainly.place(newcomer)];
    expect(summary(found)).toEqual(summary(wanted));
    const met = plainly.all.filter(({ seq }) => seq === found.corrected?.seq || found.meets?.has(seq));
    expect(new Set(idsOf(met))).toEqual(new Set(idsOf(wanted.meets)));
    const isProtected = anyProtected(store, found.corrected ? [found.corrected] : []) || !!found.meets?.anyProtected();
    expect(isProtected).toBe(plainly.anyProtected(wanted.meets));

    const parents = idsOf([chosen(plainly.all, probe.parent)].filter(Boolean));
    const duplicate = findDuplicate(reading, { content, from, isOwners: false }, parents, []);
    expect(duplicate?.id).toBe(plainly.standingRepeats(content, parents)[0]?.id);
    const cases = { duplicate, overtaken: wanted.overtaken?.length, unprotected: !isProtected && met.length > 16 };
    for (const name of [wanted.state.policy, ...Object.keys(cases).filter((name) => cases[name])]) seen.add(name);
  }
  const fact = { scope: "global", key: "colour" };
  const versions = Versions.of(reading, fact);
  const latest = versions.latest();
  expect(idsOf(latest ? [...earlierValues(reading, versions, latest)] : [])).toEqual(
    idsOf(plainly.earlierValues(fact)),
  );
  return plainly.all;
}

test("outlines decide as the exhaustive rules do, in the process that wrote and in another", async () => {
  const seen = new Set();
  const histories = fc.sample(fc.array(step, { minLength: 60, maxLength: 60 }), { seed: 21, numRuns: 12 });
  for (const [number, history] of histories.entries()) {
    const clock = testClock();
    const options = { clock, echoGuard: number % 4 !== 3, segmentSizes: { segment: 24, tail: 6 } };
    const { memory, context, path } = await tempMemory(options);
    const other = await tempMemory({ ...options, path });
    const world = { memory, clock, records: [], agentsOnly: number % 2 === 1 };
    // Only a long list is kept between writes.
    const many = Array.from({ length: 17 }, (_, n) => ({ text: `It is ${n}`, key: "colour", object: `${n}` }));
    if (number % 3 !== 0) await (world.agentsOnly ? memory.as({ agent: "bot" }) : memory).rememberMany(many);
    for (const [turn, one] of history.entries()) {
      await act(world, one);
      world.records = read(turn % 5 === 0 ? other.context : context, (reading) => compare(reading, one, seen));
    }
    expect((await memory.verify()).problems).toEqual([]);
  }
  const policies = ["keyed", "keyed_backfill", "keyed_reaffirm", "echo_guard", "objectless_guard", "correction"];
  expect([...seen]).toEqual(expect.arrayContaining([...policies, "duplicate", "overtaken", "unprotected"]));
}, 120_000);
