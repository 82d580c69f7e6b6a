// @module-tag slow
// A monitor's run is held against a full run, over generated logs with one thing wrong, cut anywhere.
import fc from "fast-check";
import { expect, test } from "vitest";
import { check } from "../../../verify/check.js";
import { endpointsOf } from "../../../verify/solana/networks.js";
import { openFolder } from "../../../verify/ui/command-files.js";
import { stateInMemory } from "../../../verify/ui/command-watch.js";
import { tempDir } from "../../support/files.js";
import { localnet, readerArgs } from "../../support/localnet.js";
import { asFile, brief } from "../support.js";
import { story, TestLog, withRoot } from "../writer.js";
import { at, heartbeat, newState, post, put, putTiles, requestsDuring } from "./support.js";

const NOW = "2026-03-03T00:00:00Z";
const NOBODY = "0".repeat(32);

/** Each can be found only with something that was remembered of the story's 14 entries. */
const BROKEN_ENTRIES = [
  ["genesis_misplaced", ({ log }) => log.append({ type: "genesis" })],
  ["day_decreased", ({ log }) => log.record({ day: "2026-03-01" })],
  ["erased_miscounted", ({ log }) => log.record({ erased: 0 })],
  ["id_repeated", ({ log, first }) => log.record({ id: first })],
  ["link_dangling", ({ log }) => log.record({ derived_from: [NOBODY] })],
  ["link_dangling", ({ log, erasure }) => log.record({ supersedes: erasure })],
  ["used_after_erasure", ({ log, first }) => log.sealed({ type: "change", record: first, action: "restore" })],
  [
    "used_after_erasure",
    ({ log, erasure, party }) => log.append({ type: "tombstone", erasure, party: NOBODY, entries: [party] }),
  ],
  ["entry_edited", ({ log }) => log.record({ prev: "1".repeat(64) })],
  ["entry_malformed", ({ log }) => log.record({ subject: "Ada" })],
] as const;

const SOUND_ENTRIES = [
  ({ log, first }) => log.record({ derived_from: [first] }),
  ({ log, erasure }) => log.append({ type: "tombstone", erasure, record: log.entry(3).id }),
  ({ log }) => log.sealed({ type: "event", action: "successor" }),
  ({ log }) => log.sealed({ type: "event", action: "recovery" }),
];

const bare = { first: 0, end: 0 };
const withBody = (log, change) => {
  const bundle = log.bundle(log.size, log.size, { ...bare, bodies: [2] });
  change(bundle.records[0]);
  return log.signBundle(withRoot(bundle));
};
/** The same story, and other entries from there. */
const rival = (size) => Object.assign(story().log, { salt: "fork" }).grow(size);

/** One more bundle, after those of a sound log. */
const BROKEN_BUNDLES = [
  ["body_edited", (log) => withBody(log, (body) => Object.assign(body, { data: "AAAA" }))],
  ["body_misdated", (log) => withBody(log, (body) => Object.assign(body, { created_at: "2026-03-02" }))],
  ["body_unexpected", (log) => withBody(log, (body) => Object.assign(body, { id: NOBODY }))],
  ["bundle_signature_invalid", (log) => ({ ...heartbeat(log, log.day), created_at: "2026-03-01" })],
  ["wrong_key", () => story(new TestLog("store", "thief")).bundles[0]],
  ["fork", (log) => rival(log.size).bundle(0, log.size, bare)],
  ["fork", () => rival(15).bundle(0, 15, bare)],
  ["fork", (log) => rival(log.size + 2).bundle(0, log.size + 2, { first: 14 })],
  ["anchors_unlinked", (log) => log.grow(log.size + 2).bundle(0, log.size, bare)],
  ["bundle_missing|history_gap", (log) => log.grow(log.size + 2).bundle(log.size - 1, log.size)],
  ["log_truncated", (log) => log.grow(log.size + 2).bundle(log.size - 2, log.size, { end: log.size - 1 })],
  [
    "consistency_failed",
    (log) => {
      const bundle = log.grow(log.size + 3).bundle(log.size - 3, log.size, bare);
      bundle.log.consistency.reverse();
      return log.signBundle(bundle);
    },
  ],
] as const;

const MODES = ["checkpoint", "receipts", "ciphertext", "heartbeat", "repair"];
const plans = fc.record({
  before: fc.nat(3),
  steps: fc.array(fc.tuple(fc.constantFrom(...MODES), fc.nat(8), fc.integer({ min: 5, max: 14 })), { maxLength: 3 }),
  cuts: fc.array(fc.nat(), { minLength: 1, maxLength: 2 }),
});

/** Publishes the log in the plan's modes, then its entries up to the last, and then that. `lost` are those that a repair repeats. */
function publish(log, steps) {
  const [bundles, lost] = [[], new Set()];
  let [size, entries, bodies] = [0, 0, 0];
  for (const [mode, growth, perBundle] of [...steps, ["receipts", 99, 99], ["last", 99, 99]]) {
    const target = Math.max(1, Math.min(size + growth, log.size - (mode === "last" ? 0 : 1)));
    const last = bundles.at(-1);
    if (mode === "repair" && last?.log.entries.length > 0 && entries === size) {
      lost.add(last);
      bundles.push(log.bundle(size, size, { first: last.log.first }));
    } else if (mode === "heartbeat" && size > 0) {
      bundles.push(heartbeat(log, log.day, size));
    } else {
      do {
        const end = mode === "checkpoint" ? entries : Math.min(target, entries + perBundle);
        const next = mode === "checkpoint" ? target : Math.max(size, end);
        const seqs = mode === "ciphertext" ? [...log.bodies.keys()].filter((seq) => seq >= bodies && seq < end) : [];
        bundles.push(log.bundle(size, next, { first: entries, end, bodies: seqs }));
        [size, entries, bodies] = [next, end, mode === "ciphertext" ? end : bodies];
      } while (mode !== "checkpoint" && entries < target);
    }
  }
  return { bundles, lost };
}

/** Each place shows the first so many bundles, and counts those that a check reads. */
const PLACES = {
  async folder() {
    return (_log, bundles) => {
      const place = { reads: 0, show: (count) => ({ folders: [{ folder: files.slice(0, count) }] }) };
      const files = bundles.map((bundle, i) => {
        const file = asFile(bundle, `${i}.json`);
        return { ...file, stamp: "fixed", read: () => file.read().finally(() => place.reads++) };
      });
      return place;
    };
  },
  async network() {
    const net = await localnet();
    return (log, bundles, lost) => {
      const from = net.faults.calls.length;
      net.chain.landed.length = 0;
      return {
        get reads() {
          return net.faults.calls.slice(from).filter((call) => call === "raw").length;
        },
        show(count) {
          for (const bundle of bundles.slice(net.chain.landed.length, count)) {
            const { id } = post(net, log, bundle);
            if (lost.has(bundle)) net.storage.payloads.delete(id);
          }
          return { network: endpointsOf("localnet", [net.rpc], [net.gateway]) };
        },
      };
    };
  },
};

const CASES = [
  ...SOUND_ENTRIES.map((entry) => ["verified", entry, undefined]),
  ...BROKEN_ENTRIES.map(([code, entry]) => [code, entry, undefined]),
  ...BROKEN_BUNDLES.map(([code, bundle]) => [code, SOUND_ENTRIES[0], bundle]),
];

test.each([
  ["folder", 3],
  ["network", 1],
])("from a %s, a monitor and a full run give the same verdict, and keep the same state", async (where, numRuns) => {
  const open = await PLACES[where]();
  for (const [seed, [code, lastEntry, lastBundle]] of CASES.entries()) {
    const property = fc.asyncProperty(plans, async ({ before, steps, cuts }) => {
      const told = story();
      const log = told.log.grow(15 + before);
      lastEntry(told);
      const { bundles, lost } = publish(log, steps);
      if (lastBundle) bundles.push(lastBundle(log));
      const place = open(log, bundles, lost);
      const run = (count, state) => check({ key: log.key, ...place.show(count), state, now: () => Date.parse(NOW) });

      // The last cut lies just before what is wrong, and some plans do without it.
      const counts = [
        ...cuts.map((cut) => 1 + (cut % (bundles.length - 1))),
        ...(before === 3 ? [] : [bundles.length - 1]),
      ];
      const [state, fresh] = [stateInMemory(), stateInMemory()];
      let passed = 0;
      for (const count of counts.sort((a, b) => a - b)) if ((await run(count, state)).ok) passed = count;
      const [readsBefore, keptBefore] = [place.reads, state.bytes];
      const resumed = await run(bundles.length, state);
      // A bundle that comes before its turn is read twice.
      expect(place.reads - readsBefore).toBeLessThanOrEqual(bundles.length - passed + 1);
      const full = await run(bundles.length, fresh);

      expect(code.split("|")).toContain(full.problems[0]?.code ?? "verified");
      const essence = ({ ok, problems, checked, anchors, checkpoint }) => ({
        problems: problems.map(({ code, evidence }) => ({ code, evidence })),
        checked,
        checkpoint,
        // A full run meets a fork's memo before it reads the older bundles, and may then call one of those unchecked.
        anchors: ok ? anchors : anchors.map(({ bundle, ...anchor }) => anchor),
      });
      expect(essence(resumed)).toEqual(essence(full));
      expect(Buffer.from(state.bytes ?? [])).toEqual(Buffer.from((full.ok ? fresh.bytes : keptBefore) ?? []));
    });
    await fc.assert(property, { seed, numRuns, endOnFailure: true });
  }
});

test.each(BROKEN_ENTRIES)("from tiles, a monitor and a full run both find %s %#", async (code, breakRule) => {
  const told = story();
  const args = [told.log.key, "--from", putTiles(tempDir(), told.log)];
  const state = ["--state", newState()];
  expect((await at(NOW, args, state)).says).toBe("0 verified");
  breakRule(told);
  putTiles(args[2], told.log.grow(17));
  expect([(await at(NOW, args, state)).says, (await at(NOW, args)).says]).toEqual([
    `1 failed ${code}`,
    `1 failed ${code}`,
  ]);
});

test("a run with one new anchor asks for as much after 1,000 anchors as after 10", { timeout: 300_000 }, async () => {
  const [net, log, folder] = [await localnet(), new TestLog().grow(1), tempDir()];
  const [ofNetwork, ofFolder] = [newState(), stateInMemory()];
  let anchors = 0;
  function anchor(growth) {
    const previous = anchors++ === 0 ? 0 : log.size;
    const bundle = log.grow(log.size + growth).bundle(previous, log.size);
    post(net, log, bundle);
    put(folder, `${String(anchors).padStart(4, "0")}.json`, bundle);
  }
  async function costOfRun() {
    const { result, asked } = await requestsDuring(net, () => at(NOW, log.key, readerArgs(net), "--state", ofNetwork));
    const read = [];
    const files = openFolder(folder).folder.map((file) => ({
      ...file,
      read: () => file.read().finally(() => read.push(file.name)),
    }));
    for (const verdict of [result, await check({ key: log.key, folders: [{ folder: files }], state: ofFolder })]) {
      expect([brief(verdict), verdict.anchors.length, verdict.checked.entries]).toEqual([
        "verified",
        anchors,
        log.size,
      ]);
    }
    return { ...asked, files: read.length };
  }
  for (const count of [10, 1000]) {
    while (anchors < count) anchor(anchors % 10 === 0 ? 1 : 0);
    await costOfRun();
    anchor(2);
    expect(await costOfRun()).toEqual({ transactions: 1, bundles: 1, all: 4, files: 1 });
  }
  expect(await costOfRun()).toEqual({ transactions: 0, bundles: 0, all: 2, files: 0 });
});
