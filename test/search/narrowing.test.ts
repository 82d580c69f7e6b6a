// An index only narrows what is opened: each call gives what opening every record would.
import { expect, test } from "vitest";
import { seeded } from "../../bench/speed/text.mjs";
import { areaOf, haystackOf, isWithin } from "../../src/recall/haystack.js";
import { eligibility } from "../../src/recall/rank.js";
import { read } from "../../src/records/context.js";
import { selectForErasure } from "../../src/records/forget/where.js";
import { loadAll } from "../../src/records/load.js";
import { statusAt, wasTrueAt } from "../../src/records/model.js";
import { viewOf } from "../../src/records/view.js";
import { isVisible } from "../../src/records/visible.js";
import { compileWhere } from "../../src/records/where.js";
import { coverage, parseQuery } from "../../src/search/query.js";
import { termsOf } from "../../src/search/terms.js";
import { tempMemory, testClock } from "../support/memory.js";
import { CALLERS, variedStore } from "./varied-store.js";

const idsOf = (records) => records.map(({ id }) => id);

function scan({ store, caller }, knownAt = undefined) {
  const size = knownAt && store.catalog.sizeAt(Date.parse(knownAt));
  const seqs = Array.from(store.catalog.records(), ({ seq }) => seq).filter((seq) => seq < (size ?? Infinity));
  const all = loadAll(store, seqs, size);
  return { all, visible: all.filter((record) => isVisible(store, caller, record)) };
}

async function checkList(memory, context, filter) {
  const { status, asOf, knownAt, newestFirst, limit, collection, ...fields } = filter;
  const expected = read(context, (reading) =>
    scan(reading, knownAt).visible.filter(
      (record) =>
        Object.entries({ ...fields, collection }).every(([name, value]) => record.body[name] === value) &&
        (!status || statusAt(record, knownAt ? Date.parse(knownAt) : reading.store.now()) === status) &&
        (!asOf || wasTrueAt(record, Date.parse(asOf))),
    ),
  );
  if (newestFirst) expected.reverse();
  for (let start = 0, cursor: string | undefined; start === 0 || cursor; start += limit) {
    const page = await memory.list({ ...filter, cursor });
    expect(idsOf(page.records), JSON.stringify(filter)).toEqual(idsOf(expected.slice(start, start + limit)));
    cursor = page.next;
    expect(cursor).toBe(expected[start + limit]?.seq.toString());
  }
  return expected.length;
}

/** The haystack is all that sets a score. So the filters must only take hits away from a search without them. */
async function checkRecall(memory, context, query, asked, precision) {
  const request = { query, ...asked };
  const label = JSON.stringify({ ...request, ...precision });
  const wide = await memory.recall(query, { ...asked, limit: 1000 });
  const expected = read(context, (reading) => {
    const { store } = reading;
    const area = areaOf(reading, request);
    const isAdmittedToday = (seq) => !["held", "rejected"].includes(store.catalog.status(seq));
    const members = scan(reading, asked.knownAt).all.filter(
      ({ seq, body }) => isAdmittedToday(seq) && isWithin(area, body),
    );
    const haystack = haystackOf(reading, area);
    expect([...haystack.seqs], label).toEqual(members.map(({ seq }) => seq));

    const parsed = parseQuery(query, haystack, { now: store.now() });
    for (const { key, occurrences } of parsed.asked) {
      const having = members.filter(({ body }) => termsOf(body.text).some((term) => term.key === key));
      expect([...occurrences.seqs], label).toEqual(having.map(({ seq }) => seq));
    }
    const matching = members.filter(({ body }) => coverage(parsed, body.text).share > 0);
    expect(idsOf(wide), label).toEqual(
      expect.arrayContaining(idsOf(matching.filter(eligibility(reading, request, {})))),
    );

    const identifiers = parsed.names.filter(({ role }) => role === "identifier");
    const names = identifiers.length > 0 ? identifiers : parsed.names;
    const hasName = ({ subject = "", source = "", text }) =>
      names.some(({ key }) => coverage(parsed, `${subject} ${source} ${text}`).answered.has(key));
    const passes = compileWhere(precision.where ?? {});
    return wide.filter(
      (hit) =>
        passes(hit) &&
        hit.relevance >= (precision.minRelevance ?? 0) &&
        (!precision.influenceOnly || hit.warrant !== "unwarranted") &&
        (!precision.nameGate || names.length === 0 || (hasName(hit) && !parsed.hasUnknownName)),
    );
  });
  const scored = (hits) => hits.map(({ id, score }) => [id, score]);
  const hits = await memory.recall(query, { ...asked, ...precision, limit: 20 });
  expect(scored(hits), label).toEqual(scored(expected.slice(0, 20)));
  return hits.length;
}

function checkErasure(context, where) {
  return read(context, (reading) => {
    const within = context.caller.scope ?? ("scope" in where ? undefined : "global");
    const { seqs, collectionsLeft = [] } = selectForErasure(reading, where, undefined);
    const ids = seqs.map((seq) => reading.store.catalog.idOf(seq));
    const matches = scan({ ...reading, caller: { ...context.caller, scope: within } })
      .visible.map((record) => viewOf(reading, record))
      .filter(compileWhere(where));
    const isSearched = ({ collection }) =>
      where.collection === undefined || where.collection.$ne ? collection === undefined : collection !== undefined;
    expect(ids, JSON.stringify(where)).toEqual(idsOf(matches.filter(isSearched)));
    expect(collectionsLeft.reduce((sum, { records }) => sum + records, ids.length)).toBe(matches.length);
    return ids.length;
  });
}

async function unlessRefused(check, ...codes) {
  try {
    return await check();
  } catch (error) {
    if (!codes.includes(error.code)) throw error;
    return 0;
  }
}

test.each([
  [1, { segment: 16, tail: 5 }],
  [2, { segment: 128, tail: 30 }],
])("list, recall and forget select what a scan does (seed %i)", { tags: "slow" }, async (seed, segmentSizes) => {
  const clock = testClock();
  const opened = await tempMemory({ clock, segmentSizes });
  const varied = variedStore(seeded(seed));
  const answered = { list: 0, recall: 0, forget: 0 };
  for (let step = 0; step < 50; step++) await varied.step(opened.memory, clock);
  for (let round = 0; round < 60; round++) {
    const caller = varied.pick(CALLERS);
    const [memory, context] = [opened.memory.as(caller), { ...opened.context, caller }];
    const area = varied.area();
    const checks = {
      list: () => checkList(memory, context, varied.listFilter()),
      recall: () => checkRecall(memory, context, varied.query(), area, varied.precision()),
      forget: () => checkErasure(context, varied.where()),
    };
    // The same area before and after a write, so that its haystack is extended.
    await unlessRefused(() => memory.recall("bees", area), "scope_forbidden", "owner_only");
    await varied.step(opened.memory, clock);
    for (const [name, check] of Object.entries(checks)) {
      const refusals = name === "forget" ? ["invalid_input"] : ["scope_forbidden", "owner_only"];
      if (await unlessRefused(check, ...refusals)) answered[name]++;
    }
  }
  for (const count of Object.values(answered)) expect(count).toBeGreaterThan(10);
  expect(await opened.memory.verify()).toMatchObject({ ok: true });
});
