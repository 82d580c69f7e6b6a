// @module-tag slow
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { verdictOn } from "../anchor/support.js";
import { tempDir } from "../support/files.js";
import { landMemo, localnet } from "../support/localnet.js";
import { newState, post, put, requestsDuring } from "../verify/monitor/support.js";
import { memoOf, TestLog } from "../verify/writer.js";
import {
  announce,
  commit,
  OWNER,
  ownersLog,
  postAs,
  replace,
  replacement,
  SECOND,
  successorOf,
  THIEF,
  thiefsLog,
} from "./statements.js";

const follow = (net, log, ...more) => verdictOn(net, log.key, "--follow", ...more);
const outcome = ({ exit, codes, verifier_key: key }) => [exit, ...codes, key];

function succeed(net, old, name, by, options = {}) {
  const { log, statement } = successorOf(old, name, by, options);
  post(net, log, log.bundle(0, 3));
  announce(net, old, statement);
  return log;
}

async function anchoredOwner() {
  const [net, owner] = [await localnet(), ownersLog()];
  post(net, owner, owner.bundle(0, 2));
  post(net, owner, owner.bundle(2, 6));
  return { net, owner };
}

/** Each gives the thief's log, once it has done its harm. */
const THEFTS = {
  "appends his own commitment": (net) => {
    const thief = thiefsLog(6);
    post(net, thief, thief.bundle(6, 10));
    return thief;
  },
  "anchors less than the owner holds": (net) => {
    const thief = thiefsLog(6, 7);
    post(net, thief, thief.bundle(6, 7));
    return thief;
  },
  "forks after the commitment, at the last good size": (net) => {
    const thief = thiefsLog(5, 8);
    post(net, thief, thief.bundle(2, 8));
    return thief;
  },
  "forks before the commitment": (net) => {
    const thief = thiefsLog(2);
    post(net, thief, thief.bundle(2, 10));
    return thief;
  },
  "rewrites the history from entry 0, with early dates": (net) => {
    const thief = thiefsLog(0);
    post(net, thief, thief.bundle(0, 10), "2026-04-01T00:00:00Z");
    return thief;
  },
  "posts a memo of unknown form": (net) => {
    postAs(net, new TestLog(), "MEMSEAL v9 whatever");
    return thiefsLog(6);
  },
  "anchors a bundle that is missing": (net, owner) => {
    postAs(net, owner, memoOf(owner.bundle(6, 8), "A".repeat(43)));
    return thiefsLog(6);
  },
  "anchors the owner's own head again, with false entries": (net, owner) => {
    const [thief, bundle] = [thiefsLog(2), owner.bundle(2, 6)];
    bundle.log.entries = thief.texts.slice(2, 6);
    post(net, owner, owner.signBundle(bundle));
    return thief;
  },
};

describe.each(Object.entries(THEFTS))("a thief who %s", (theft, steal) => {
  const setAside = theft.includes("own head") ? 0 : 1;
  test.each(["before", "after"])("%s the owner's succession cannot take it, or stop it", async (when) => {
    const { net, owner } = await anchoredOwner();
    function act() {
      const thief = steal(net, owner);
      succeed(net, thief, "thief's", THIEF);
      succeed(net, thief, "thief's word", undefined);
    }
    if (when === "before") {
      act();
      expect(outcome(await follow(net, owner))).toEqual([1, "succession_refused", undefined]);
    }
    const heir = succeed(net, owner, "heir", OWNER, { anchored: [6] });
    if (when === "after") act();
    const file = join(tempDir(), "checkpoint");
    put(file, "old.txt", owner.checkpoint(5));
    const verdict = await follow(net, owner, "--file", join(file, "old.txt"));
    expect(outcome(verdict)).toEqual([0, heir.key]);
    expect(verdict.successions).toMatchObject([
      { new: heir.key, last_good: { size: 8 }, proven_by: "network", set_aside: { anchors: setAside, successions: 2 } },
    ]);
    expect(verdict.not_proven.join()).toContain(
      `Set aside: ${"1 anchor or memo, and ".repeat(setAside)}2 other successions.`,
    );
    expect((await verdictOn(net, owner.key)).codes).toContain("succeeded");
  });
});

test("a checkpoint fixes the commitment, whether the thief fills it in or forks it", async () => {
  for (const shared of [6, 2, 0]) {
    const [net, owner, thief] = [await localnet(), ownersLog(), thiefsLog(shared)];
    post(net, owner, owner.bundle(0, 6, { first: 6 }));
    post(net, thief, thief.bundle(shared === 6 ? 6 : 0, 10, { first: 0 }), "2026-04-01T00:00:00Z");
    succeed(net, thief, "thief's", THIEF);
    const alone = shared === 6 ? [1, "succession_refused", undefined] : [3, "succession_unproven", null];
    expect(outcome(await follow(net, owner))).toEqual(alone);
    const heir = succeed(net, owner, "heir", OWNER, { anchored: [6] });
    expect(outcome(await follow(net, owner))).toEqual(
      shared === 6 ? [0, heir.key] : [1, "succession_rivals", undefined],
    );
  }
});

test("no anchor before the commitment is passed over, since it may be the owner's", async () => {
  const hide = [
    (net, owner) => postAs(net, owner, memoOf(owner.bundle(0, 6), "A".repeat(43))),
    (net, owner) => postAs(net, owner, "MEMSEAL v2 an anchor of a later release"),
  ];
  for (const anchorUnreadably of hide) {
    const [net, owner, thief] = [await localnet(), ownersLog(), thiefsLog(0)];
    anchorUnreadably(net, owner);
    post(net, thief, thief.bundle(0, 10));
    succeed(net, thief, "thief's", THIEF);
    expect(outcome(await follow(net, owner))).toEqual([3, "succession_unproven", null]);
  }
});

test("with no commitment a succession is the old key's word, and two are never chosen between", async () => {
  const [net, owner] = [await localnet(), new TestLog().grow(4)];
  post(net, owner, owner.bundle(0, 4));
  expect(outcome(await follow(net, owner))).toEqual([0, owner.key]);
  const heir = succeed(net, owner, "heir", undefined);
  const verdict = await follow(net, owner);
  expect(outcome(verdict)).toEqual([3, "succession_unproven", null]);
  expect(verdict.successions).toMatchObject([{ new: heir.key, proven_by: null }]);
  succeed(net, owner, "thief's", THIEF);
  expect(outcome(await follow(net, owner))).toEqual([1, "succession_rivals", undefined]);
});

test("what the log key did not sign is nothing, even to a monitor", async () => {
  const { net, owner } = await anchoredOwner();
  const stranger = Object.assign(new TestLog("store", "stranger"), { key: owner.key, leaves: owner.leaves });
  announce(net, owner, successorOf(stranger, "stranger's", OWNER, { size: 6 }).statement);
  const { statement } = successorOf(owner, "heir", THIEF);
  announce(net, owner, statement.replace(THIEF.publicKey.toString("hex"), OWNER.publicKey.toString("hex")));
  landMemo(net, successorOf(owner, "heir", OWNER).statement, {
    mention: owner.origin.slice(8),
    fault: "failTransaction",
  });
  expect(outcome(await follow(net, owner))).toEqual([0, owner.key]);
  expect((await verdictOn(net, owner.key, "--state", newState())).exit).toBe(0);
});

test("the first thing that a successor key signed wins", async () => {
  const { net, owner } = await anchoredOwner();
  const state = newState();
  announce(net, owner, replace(owner, OWNER, SECOND));
  post(net, owner, owner.bundle(6, 10));
  expect(outcome(await follow(net, owner, "--state", state))).toEqual([0, owner.key]);
  announce(net, owner, replacement(owner, OWNER, THIEF));
  succeed(net, owner, "by the old key", OWNER);
  succeed(net, owner, "by the thief's replacement", THIEF);
  expect(outcome(await follow(net, owner, "--state", state))).toEqual([1, "succession_refused", undefined]);
  const heir = succeed(net, owner, "heir", SECOND);
  succeed(net, owner, "by the spent key", SECOND);
  expect(outcome(await follow(net, owner))).toEqual([0, heir.key]);
  expect(outcome(await follow(net, owner, "--state", state))).toEqual([0, heir.key]);
});

test("a succession is refused if it ends before the commitment, or the new log cites another head", async () => {
  for (const [options, code] of [
    [{ size: 3 }, "succession_refused"],
    [{ cites: 7 }, "succession_mismatch"],
  ]) {
    const { net, owner } = await anchoredOwner();
    const heir = commit(succeed(net, owner, "heir", OWNER, options), SECOND);
    expect(await follow(net, owner)).toMatchObject({ exit: 1, codes: [code] });
    post(net, heir, heir.bundle(3, 4));
    succeed(net, heir, "third", SECOND);
    expect(await follow(net, owner)).toMatchObject({ exit: 1, codes: [code] });
  }
});

test("successions chain, each under its own log's successor key, and never in a loop", async () => {
  const { net, owner } = await anchoredOwner();
  const second = commit(succeed(net, owner, "second", OWNER), SECOND);
  post(net, second, second.bundle(3, 4));
  succeed(net, second, "by the first log's key", OWNER);
  const third = commit(succeed(net, second, "third", SECOND), THIEF);
  const verdict = await follow(net, owner);
  expect(outcome(verdict)).toEqual([0, third.key]);
  expect(verdict.successions.map((one) => one.new)).toEqual([second.key, third.key]);
  post(net, third, third.bundle(3, 4));
  announce(net, third, successorOf(third, "store", THIEF).statement);
  expect(outcome(await follow(net, owner))).toEqual([1, "succession_loop", undefined]);
});

test("a monitor sounds at a succession, and with --follow stays on the new log at its usual cost", async () => {
  const { net, owner } = await anchoredOwner();
  const state = newState();
  expect((await verdictOn(net, owner.key, "--state", state)).exit).toBe(0);
  const heir = succeed(net, owner, "heir", OWNER, { anchored: [6] });
  const look = await verdictOn(net, owner.key);
  expect([look.exit, look.successions[0].new]).toEqual([0, heir.key]);
  expect(look.not_proven.join()).toContain(`This key has signed a succession, which names ${heir.key}`);
  expect(await verdictOn(net, owner.key, "--state", state)).toMatchObject({ exit: 1, codes: ["succeeded"] });
  expect(outcome(await follow(net, owner, "--state", state))).toEqual([0, heir.key]);

  THEFTS["forks before the commitment"](net);
  post(net, heir, heir.grow(5).bundle(3, 5));
  let verdict;
  const cost = await requestsDuring(net, async () => {
    verdict = await follow(net, owner, "--state", state);
  });
  expect([outcome(verdict), verdict.monitor.new.entries]).toEqual([[0, heir.key], 2]);
  expect(cost.asked).toMatchObject({ transactions: 1, bundles: 1 });
  expect((await verdictOn(net, owner.key, "--state", state)).codes).toContain("succeeded");
});
