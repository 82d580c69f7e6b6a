// Every way to forget, and the holds that refuse them.
import { expect } from "vitest";
import { refuses } from "./checks.js";
import { idsOf } from "./model.js";

const RETAINED_DAYS = 5;

/** True if it happened. */
async function erasure({ model }, reach, dryRun, forget) {
  const requestId = `request ${model.requests.size}`;
  if (reach.some((record) => model.isKept(record))) return refuses(forget({ dryRun }), "legal_hold").then(() => false);
  const { erased, purged } = await forget({ dryRun, requestId });
  expect(erased).toEqual(idsOf(reach));
  if (dryRun) return false;
  expect(purged).toBe(true);
  if (reach.length > 0) model.requests.set(requestId, reach);
  model.erase(reach);
  return true;
}

export const ERASURE_STEPS = {
  async forget(world, { target, flag: withDerived, nth }) {
    if (!target) return;
    const { memory, model } = world;
    const forget = (options) => memory.forget(target.id, { withVersions: true, ...options });
    const least = model.reachOf(target, false);
    const needsChoice = model.reachOf(target, true).length > least.length;
    if (needsChoice && !least.some((record) => model.isKept(record))) await refuses(forget({}), "choice_needed");
    const choice = needsChoice ? { withDerived } : {};
    await erasure(world, model.reachOf(target, withDerived), nth % 4 === 3, (options) =>
      forget({ ...choice, ...options }),
    );
  },

  async forgetSubject(world, { scope, subject, source }) {
    const name = subject ?? source ?? "Nobody";
    const forget = (options) => world.memory.forgetSubject(name, { scope, withSourced: true, ...options });
    const party = `${scope}/${name}`;
    if (await erasure(world, world.model.reachOfParty(party), false, forget)) world.model.parties.delete(party);
  },

  async retention({ memory, model }) {
    const due = model.living.filter(
      ({ status, collection, kind, confirmedAt }) =>
        (collection ? collection === "episode" : status === "superseded") &&
        kind !== "procedure" &&
        confirmedAt < model.now() - RETAINED_DAYS * 86_400_000,
    );
    const [held, taken] = [true, false].map((kept) => due.filter((record) => Boolean(model.isKept(record)) === kept));
    expect(await memory.applyRetention(RETAINED_DAYS)).toMatchObject({ erased: idsOf(taken), held: idsOf(held) });
    model.erase(taken);
  },

  async panic({ memory, model }, { nth }) {
    if (nth % 8 !== 0) return refuses(memory.keys.panic("forget nothing"), "not_confirmed");
    const wanted = { records: model.living.length, parties: model.parties.size };
    expect(await memory.keys.panic("forget everything")).toMatchObject(wanted);
    model.erase(model.living);
    model.parties.clear();
  },

  async holdRecord({ memory, model }, { target, flag }) {
    const record = (flag && model.records.find(({ isOnHold }) => isOnHold)) || target;
    if (!record) return;
    await memory.holds[record.isOnHold ? "release" : "place"]({ id: record.id });
    record.isOnHold = !record.isOnHold;
  },

  async holdSubject({ memory, model }, { scope }) {
    const [target, party] = [{ subject: "Ben", scope }, model.parties.get(`${scope}/Ben`)];
    if (!party) return refuses(memory.holds.place(target), "subject_not_found");
    await memory.holds[party.isOnHold ? "release" : "place"](target);
    party.isOnHold = !party.isOnHold;
  },
};
