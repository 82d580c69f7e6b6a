// After any series of calls on a subject's marked words, forgetSubject leaves them in nothing that the store's keys
// open, but for what its dry run lists.

import { expect, test } from "vitest";
import { loadParty } from "../../src/records/parties.js";
import { partsOf } from "../../src/store/parts.js";
import { SEED, scaled } from "../stress/support.js";
import { everythingReadable, tempMemory, testClock } from "../support/memory.js";
import { MARK, NAME, STEPS, WRITES } from "./erasure-steps.js";

const SERIES = scaled(8, 120);
/** These bring in or move most words, so each series has more of them. */
const COMMON = ["remember", "remember", "remember", "correct", "log", "rederive", "bridge", "alsoAbout"];

function randomFrom(seed) {
  let state = Math.imul(seed, 0x9e3779b1);
  const next = () => {
    state = Math.imul(state, 1664525) + 1013904223;
    return (state >>> 8) / 2 ** 24;
  };
  let count = 0;
  return {
    next,
    pick: (items) => items[Math.floor(next() * items.length)],
    chance: (share) => next() < share,
    serial: () => ++count,
  };
}

/** The bodies that have a word, apart from those of some records and parties. */
function bodiesWith({ store }, word, { mentions = [], mentionedWith = [], namesKept = [] } = {}) {
  return store.read((store) => {
    const isListed = (party) =>
      [...mentionedWith, ...namesKept].some(({ name, scope }) => name === party.name && scope === party.scope);
    const parties = partsOf(store)
      .catalog.parties()
      .map((seq) => loadParty(store, seq));
    const listed = new Set([...mentions, ...parties.filter(isListed).map(({ id }) => id)]);
    return partsOf(store)
      .sql.values("SELECT seq FROM bodies")
      .map((seq) => partsOf(store).bodies.open(seq))
      .filter(({ owner, body }) => !listed.has(owner) && JSON.stringify(body).toLowerCase().includes(word))
      .map(({ body }) => body);
  });
}

const refusals = new Map();
const accepted = new Set();

test.each(Array.from({ length: SERIES }, (_, n) => SEED + n))("series %i leaves no mark", async (seed) => {
  const random = randomFrom(seed);
  const clock = testClock();
  const { memory, context } = await tempMemory({ clock, segmentSizes: { segment: 64, tail: 16 } });
  const world = { ...random, memory, beforehand: [], afterwards: [] };
  await memory.rememberMany([{ text: `The ${MARK} desk`, subject: NAME }, { text: "A plain desk" }]);
  const series = [...Object.keys(STEPS), ...COMMON, ...COMMON]
    .map((name) => ({ name, place: random.next() }))
    .sort((left, right) => left.place - right.place);
  // A name can outlive its last record, and the erasure that took that record has then said so.
  const namesKept = [];
  for (const { name } of series) {
    clock.advance(random.pick([1, 60_000, 86_400_000]));
    try {
      namesKept.push(...((await STEPS[name](world))?.names_kept ?? []));
      accepted.add(name);
    } catch (error) {
      if (error.name !== "MemsealError") throw error;
      refusals.set(name, error.message);
    }
  }
  for (const call of world.beforehand) await call();
  await memory.remember(`The ${MARK} chair`, { subject: NAME });
  for (const { id, subject, scope, matter } of await memory.holds.list())
    await memory.holds.release({ ...(id ? { id } : { subject, scope }), matter });

  const everywhere = { allScopes: true, withSourced: true };
  const listed = await memory.forgetSubject(NAME, { ...everywhere, dryRun: true });
  expect(await memory.forgetSubject(NAME, everywhere)).toMatchObject({ erased: listed.erased, purged: true });
  for (const call of world.afterwards) await call();

  namesKept.push(...(listed.namesKept ?? []));
  expect.soft(bodiesWith(context, MARK, { namesKept })).toEqual([]);
  expect.soft(bodiesWith(context, NAME, listed)).toEqual([]);
  for (const { name, scope } of namesKept) await memory.forgetSubject(name, { scope, withSourced: true });
  expect(everythingReadable(context).includes(MARK)).toBe(false);
  // The index holds numbers for words. This builds it afresh, and compares.
  expect((await memory.verify()).problems).toEqual([]);
});

test("every operation that writes was accepted in some series", () => {
  expect(WRITES.filter((name) => !accepted.has(name)).map((name) => `${name}: ${refusals.get(name)}`)).toEqual([]);
});
