// What the user holds against a thief, a lying node or host, and an owner who would drop an entry.
// @module-tag slow
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { verdictOn } from "../anchor/support.js";
import { tempDir } from "../support/files.js";
import { localnet } from "../support/localnet.js";
import { newState, post, put } from "../verify/monitor/support.js";
import { TestLog, witness } from "../verify/writer.js";
import {
  addTo,
  announce,
  commit,
  folderOf,
  OWNER,
  ownersLog,
  replace,
  replacement,
  SECOND,
  successorOf,
  THIEF,
  thiefsLog,
} from "./statements.js";

const named = witness("witness.example");
const cosigned = (bundle) => ({ ...bundle, log: { ...bundle.log, checkpoint: named.cosign(bundle.log.checkpoint) } });
const outcome = ({ exit, codes }) => [exit, ...codes];

function follow(log, places, ...flags) {
  const [first, ...more] = [places].flat();
  return verdictOn(first, log.key, "--follow", ...more.flatMap((folder) => ["--from", folder]), ...flags);
}

function since(checkpoint) {
  const folder = tempDir();
  put(folder, "kept.txt", checkpoint);
  return ["--since", join(folder, "kept.txt")];
}

function succeedInFolder(old, name, by, options = {}) {
  const { log, statement } = successorOf(old, name, by, options);
  return folderOf(cosigned(log.bundle(0, 3)), statement);
}

function succeedOn(net, old, name, by, options = {}) {
  const { log, statement } = successorOf(old, name, by, options);
  post(net, log, cosigned(log.bundle(0, 3)));
  announce(net, old, statement);
  return log;
}

async function stateAfter(place, log) {
  const state = ["--state", newState()];
  expect((await verdictOn(place, log.key, ...state)).exit).toBe(0);
  return state;
}

test("a node that shows only the thief's history does not get past --since or --witness", async () => {
  const [net, owner, thief] = [await localnet(), ownersLog(), thiefsLog(0)];
  post(net, thief, thief.bundle(0, 10));
  succeedOn(net, thief, "thief's", THIEF);
  const held = [since(owner.checkpoint(6)), ["--witness", named.key]];
  for (const flags of held) expect(outcome(await follow(owner, net, ...flags))).toEqual([3, "succession_unproven"]);
  const believed = await follow(owner, net);
  expect([believed.exit, believed.not_proven.join()]).toEqual([0, expect.stringContaining("used this network first")]);
  // Nor does it help to list the owner's anchor after his.
  post(net, owner, cosigned(owner.bundle(0, 6)));
  for (const flags of held) expect((await follow(owner, net, ...flags)).exit).not.toBe(0);
});

test("--since and --witness give the thief no way to stop the owner's succession on a network", async () => {
  const [net, owner] = [await localnet(), ownersLog()];
  post(net, owner, owner.bundle(0, 4));
  post(net, owner, cosigned(owner.bundle(4, 6)));
  post(net, owner, thiefsLog(2).bundle(2, 10));
  post(net, owner, cosigned(thiefsLog(6, 12).bundle(11, 12)));
  const heir = succeedOn(net, owner, "heir", OWNER, { anchored: [6] });
  for (const flags of [...[2, 5, 6].map((size) => since(owner.checkpoint(size))), ["--witness", named.key]]) {
    expect(await follow(owner, net, ...flags)).toMatchObject({ exit: 0, verifier_key: heir.key });
  }
});

test("a monitor that saw a successor key replaced refuses it, although the node hides the replacement", async () => {
  const [net, owner] = [await localnet(), ownersLog()];
  replace(owner, OWNER, SECOND);
  post(net, owner, owner.bundle(0, 10));
  const state = await stateAfter(net, owner);
  announce(net, owner, replacement(owner, OWNER, THIEF));
  succeedOn(net, owner, "by the thief's replacement", THIEF);
  expect(outcome(await follow(owner, net, ...state))).toEqual([1, "succession_refused"]);
});

test("a node cannot put the thief's history before the anchors that a monitor saw", async () => {
  const [net, owner, thief] = [await localnet(), ownersLog(), thiefsLog(0)];
  net.chain.omitted.add(post(net, thief, thief.bundle(0, 10)).signature);
  post(net, owner, owner.bundle(0, 6, { first: 6 }));
  const state = await stateAfter(net, owner);
  net.chain.omitted.clear();
  succeedOn(net, thief, "thief's", THIEF);
  expect(outcome(await follow(owner, net, ...state))).toEqual([3, "succession_unproven"]);
});

test("a replacement under --since cannot be hidden by withholding its entries", async () => {
  const owner = ownersLog();
  const early = await stateAfter(folderOf(owner.bundle(0, 8)), owner);
  const statement = replace(owner, OWNER, SECOND);
  const [kept, his] = [since(owner.checkpoint(10)), succeedInFolder(owner, "thief's", OWNER)];
  const withheld = folderOf(cosigned(owner.bundle(0, 8)), owner.bundle(8, 10, { first: 10 }));
  for (const more of [[], early, ["--witness", named.key]]) {
    expect(outcome(await follow(owner, [withheld, his], ...kept, ...more))).toEqual([3, "succession_unproven"]);
  }
  // A state that has seen those entries needs no old folder.
  const later = await stateAfter(folderOf(owner.bundle(0, 10)), owner);
  const own = addTo(succeedInFolder(owner, "heir", SECOND), statement);
  expect(outcome(await follow(owner, own, ...kept, ...later))).toEqual([0]);
});

test("a state from after the theft does not outweigh a checkpoint or a witness from before", async () => {
  const [owner, thief] = [ownersLog(), thiefsLog(0)];
  const old = folderOf(thief.bundle(0, 10));
  const state = await stateAfter(old, owner);
  const folders = [addTo(old, cosigned(owner.bundle(0, 6))), succeedInFolder(thief, "thief's", THIEF)];
  for (const flags of [since(owner.checkpoint(6)), ["--witness", named.key]]) {
    expect(outcome(await follow(owner, folders, ...state, ...flags))).toEqual([1, "succession_rivals"]);
  }
  expect((await follow(owner, folders, ...state)).not_proven.join()).toContain("from before the theft");
});

test("a thief cannot clear a kept fork with a line of his own", async () => {
  const [net, owner] = [await localnet(), ownersLog()];
  post(net, owner, owner.bundle(0, 6));
  const state = await stateAfter(net, owner);
  post(net, owner, thiefsLog(2).bundle(0, 6));
  expect((await follow(owner, net, ...state)).codes).toContain("fork");
  const his = commit(succeedOn(net, owner, "thief's word", undefined), THIEF);
  post(net, his, his.bundle(3, 4));
  succeedOn(net, his, "thief's second", THIEF);
  const { successions } = await follow(owner, net);
  expect(successions.map((one) => one.proven_by)).toEqual([null, "network"]);
  expect(outcome(await follow(owner, net, ...state))).toEqual([1, "fork"]);
  expect(existsSync(`${state[1]}.fork`)).toBe(true);
});

test("the new key's fork is not taken for the old key's once the succession is proven", async () => {
  const [owner, state] = [ownersLog(), ["--state", newState()]];
  const [old, own] = [folderOf(owner.bundle(0, 8)), succeedInFolder(owner, "heir", OWNER)];
  const forked = folderOf(new TestLog("heir").grow(3).bundle(0, 3));
  expect((await follow(owner, [old, own, forked], ...state)).codes).toContain("fork");
  expect(outcome(await follow(owner, [old, own], ...state, ...since(owner.checkpoint())))).toEqual([1, "fork"]);
});

test("a new log that drops an anchored erasure is told from one that repeats it", async () => {
  const owner = ownersLog();
  const erasure = owner.sealed({ type: "erasure" });
  owner.append({ type: "tombstone", erasure, record: owner.entry(5).id });
  const old = folderOf(owner.bundle(0, 10));
  for (const [copied, words] of [
    [10, "The new log repeats the first 10 entries"],
    [9, "It does not: it lacks or changes entry 9 of the 10"],
  ] as const) {
    const { log, statement } = successorOf(owner, "heir", OWNER);
    log.texts.length = log.leaves.length = 1;
    for (let seq = 1; seq < copied; seq++) {
      const { prev: _, ...entry } = owner.entry(seq);
      log.append(entry.action === "successor" ? { ...entry, action: "former_successor" } : entry);
    }
    const own = folderOf(log.grow(11).bundle(0, 11), statement);
    for (const flags of [since(owner.checkpoint()), await stateAfter(old, owner)]) {
      const verdict = await follow(owner, [old, own], ...flags);
      expect(verdict.successions[0].entries).toEqual({ anchored: 10, repeated: copied });
      expect([...verdict.proven, ...verdict.not_proven].join()).toContain(words);
    }
  }
});

test("a succession file that cannot be read is not passed over because its folder holds no log", async () => {
  const owner = ownersLog();
  const folders = [folderOf(owner.bundle(0, 8)), folderOf("memseal-succession/2;later")];
  expect(outcome(await follow(owner, folders))).toEqual([3, "format_unsupported"]);
});

test("a stranger who endorses the owner's word with a key of his own does not make it a theft", async () => {
  const [net, owner] = [await localnet(), ownersLog()];
  post(net, owner, owner.bundle(0, 8));
  succeedOn(net, owner, "heir", undefined);
  // That takes no key of the log's: the word is public.
  announce(net, owner, successorOf(owner, "heir", THIEF).statement);
  expect(outcome(await follow(owner, net))).toEqual([3, "succession_unproven"]);
});
