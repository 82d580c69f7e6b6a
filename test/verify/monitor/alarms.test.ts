// @module-tag slow
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Keypair } from "@solana/web3.js";
import { describe, expect, test } from "vitest";
import { tempDir } from "../../support/files.js";
import { landMemo, localnet, readerArgs } from "../../support/localnet.js";
import { fileOf, folderOf, signerOf } from "../support.js";
import { forkOf, memoOf, story, TestLog, witness } from "../writer.js";
import { at, heartbeat, newState, post, put, requestsDuring } from "./support.js";

const NOW = "2026-03-02T13:00:00Z";
const bare = { first: 0, end: 0 };

/** A monitor that has passed once over a folder of these bundles. */
async function watching(log, bundles) {
  const [folder, state] = [folderOf(bundles), newState()];
  const run = (...more) => at(NOW, log.key, "--from", folder, "--state", state, ...more);
  expect((await run()).says).toBe("0 verified");
  return { folder, state, run, remove: (i) => rmSync(join(folder, `${i}.json`)) };
}

async function watchingNetwork() {
  const [net, { log, bundles }, state] = [await localnet(), story(), newState()];
  const anchors = bundles.map((bundle) => post(net, log, bundle));
  const run = (...more) => at(NOW, log.key, readerArgs(net), "--state", state, ...more);
  expect((await run()).says).toBe("0 verified");
  return { net, log, bundles, anchors, state, run };
}

test("the verdict tells what is new, the age, and the last pass", async () => {
  const { log, bundles } = story();
  const [folder, state] = [folderOf(bundles.slice(0, 1)), newState()];
  expect((await at(NOW, log.key, "--from", folder, "--state", state)).monitor.last_pass).toBe(null);
  log.sealed({ type: "event", action: "successor" });
  for (const [i, bundle] of [bundles[1], log.bundle(11, 15)].entries()) put(folder, `new ${i}.json`, bundle);
  expect((await at("2026-03-03T01:00:00Z", log.key, "--from", folder, "--state", state)).monitor).toEqual({
    last_pass: "2026-03-02T13:00:00.000Z",
    new: { anchors: 2, entries: 10, tombstones: 2, recoveries: 0, successors: 1 },
    newest_at: "2026-03-03T00:00:00.000Z",
    age_seconds: 3600,
    dated_by: "day",
  });
});

describe("in a folder", () => {
  const log = new TestLog().grow(12);
  const two = [log.bundle(0, 5), log.bundle(5, 9)];

  test.each([
    ["the newest bundle", two, [1]],
    ["every bundle", two, [0, 1]],
    ["a later day's heartbeat", [...two, heartbeat(log, "2026-03-02", 9)], [2]],
    ["the same day's heartbeat", [...two, heartbeat(log, "2026-03-01", 9)], [2]],
    ["bodies that filled in", [...two, log.bundle(9, 9, { ...bare, bodies: [3] })], [2]],
  ])("the loss of %s is a rollback, until it is back", async (_, bundles, removed) => {
    const { folder, state, run, remove } = await watching(log, bundles);
    const kept = readFileSync(state);
    for (const i of removed) remove(i);
    expect(await run()).toMatchObject({ says: "1 failed rollback", checkpoint: null, proven: [] });
    expect(readFileSync(state)).toEqual(kept);
    for (const i of removed) put(folder, `${i}.json`, bundles[i]);
    expect((await run()).says).toBe("0 verified");
  });

  test.each([
    ["its checkpoint alone", "1 failed rollback", [two[0], log.bundle(5, 9, bare)]],
    ["an older one under its name", "1 failed rollback", [two[0], two[0]]],
    ["a repair", "0 verified", [two[0], log.bundle(5, 9, { bodies: [6] })]],
    ["one bundle of a longer log", "0 verified", [log.bundle(0, 12), log.bundle(0, 12)]],
    ["a gap", "3 unchecked bundle_missing", [two[1], two[1]]],
  ])("the newest bundle replaced by %s", async (_, says, replacement) => {
    const { folder, run } = await watching(log, two);
    for (const [i, bundle] of replacement.entries()) put(folder, `${i}.json`, bundle);
    expect((await run()).says).toBe(says);
  });

  test("a larger checkpoint that nothing ties to the one seen does not pass", async () => {
    const { folder, run } = await watching(log, [log.bundle(0, 9, bare)]);
    put(folder, "0.json", forkOf(3, 12).bundle(0, 12, bare));
    expect((await run()).says).toBe("3 unchecked anchors_unlinked");
  });

  test("an old bundle that is edited under its old size and time is read again", async () => {
    const [folder, state] = [folderOf(two), newState()];
    const [path, run] = [join(folder, "0.json"), () => at(NOW, log.key, "--from", folder, "--state", state)];
    utimesSync(path, 1, 1);
    expect((await run()).says).toBe("0 verified");
    writeFileSync(path, readFileSync(path, "utf8").replace("active", "avtice"));
    utimesSync(path, 1, 1);
    expect([statSync(path).mtimeMs, (await run()).says]).toEqual([1000, "1 failed entry_malformed"]);
  });

  test("a copy of the folder passes, with nothing new", async () => {
    const { folder, state } = await watching(log, two);
    const copy = tempDir();
    cpSync(folder, copy, { recursive: true });
    const { says, monitor } = await at(NOW, log.key, "--from", copy, "--state", state);
    expect([says, monitor.new.anchors, monitor.new.entries]).toEqual(["0 verified", 0, 0]);
  });

  test.each([3, 7, 9, 12])("a history that is written anew, of %i entries, is a fork", async (size) => {
    const { folder, run, remove } = await watching(log, two);
    const other = forkOf(0, size);
    remove(1);
    put(folder, "0.json", other.bundle(0, size));
    const { says, problems } = await run();
    expect(says).toBe("1 failed fork");
    expect(problems[0].evidence).toContain(other.checkpoint());
  });

  test("a fork's evidence is kept, and sounds until that file is removed", async () => {
    const { folder, state, run, remove } = await watching(log, two);
    put(folder, "2.json", forkOf(6, 9).bundle(5, 9));
    const evidence = [log.checkpoint(9), forkOf(6, 9).checkpoint()];
    expect(await run()).toMatchObject({ says: "1 failed fork", problems: [{ evidence }] });
    expect(JSON.parse(readFileSync(`${state}.fork`, "utf8"))).toMatchObject({ code: "fork", evidence });
    remove(2);
    expect(await run()).toMatchObject({ says: "1 failed fork", problems: [{ evidence }] });
    writeFileSync(`${state}.fork`, "");
    expect((await at(NOW, log.key, "--from", join(folder, "gone"), "--state", state)).says).toBe("1 failed fork");
    rmSync(`${state}.fork`);
    expect((await run()).says).toBe("0 verified");
  });

  test("--file, --since and --witness are held against what earlier runs read", async () => {
    const seer = witness("seer.example");
    const cosigned = { ...two[1], log: { ...two[1].log, checkpoint: seer.cosign(two[1].log.checkpoint) } };
    const { run } = await watching(log, [two[0], cosigned]);
    const all = ["--file", fileOf(log.proof(2, 4)), "--since", fileOf(log.checkpoint(7)), "--witness", seer.key];
    expect((await run(all)).says).toBe("0 verified");
    expect((await run("--witness", witness("other.example").key)).says).toBe("3 unchecked quorum_not_met");
    expect((await run("--since", fileOf(log.checkpoint(12)))).says).toBe("3 unchecked anchors_behind");
    expect((await run("--file", fileOf(forkOf(2, 4).proof(2)))).says).toBe("1 failed fork");
  });
});

describe("on a network", () => {
  test.each([
    ["the newest anchor", [2]],
    ["every anchor", [0, 1, 2]],
  ])("a node that no longer lists %s shows a rollback", async (_, omitted) => {
    const { net, anchors, run } = await watchingNetwork();
    for (const i of omitted) net.chain.omitted.add(anchors[i].signature);
    expect((await run()).says).toBe("1 failed rollback");
    net.chain.omitted.clear();
    expect((await run()).says).toBe("0 verified");
  });

  test("a node that has dropped old transactions serves, unless the newest seen is among them", async () => {
    const { net, log, anchors, run } = await watchingNetwork();
    for (const { signature } of anchors) net.chain.pruned.add(signature);
    for (const { signature } of anchors.slice(0, 2)) net.chain.omitted.add(signature);
    const next = post(net, log, log.grow(16).bundle(14, 16));
    expect((await run()).says).toBe("0 verified");
    post(net, log, log.grow(18).bundle(16, 18));
    for (const { signature } of [anchors[2], next]) net.chain.omitted.add(signature);
    expect((await run()).says).toBe("3 unchecked history_pruned");
  });

  test("each node must list the newest anchor seen, and all that follow", async () => {
    const { net, log, anchors, run } = await watchingNetwork();
    const second = await localnet();
    const both = async () => (await run("--rpc", second.rpc)).says;
    second.chain.landed.push(...net.chain.landed);
    expect(await both()).toBe("0 verified");
    second.chain.omitted.add(anchors[2].signature);
    expect(await both()).toBe("3 unchecked nodes_disagree");
    second.chain.omitted.clear();
    post(net, log, heartbeat(log, log.day));
    expect(await both()).toBe("3 unchecked nodes_disagree");
    second.chain.landed.push(net.chain.landed.at(-1));
    expect(await both()).toBe("0 verified");
  });

  test("a stranger's memo is no anchor, no sign of life, and hides no rollback", async () => {
    const { net, log, bundles, anchors, state, run } = await watchingNetwork();
    const mention = signerOf(log).publicKey.toBase58();
    landMemo(net, memoOf(bundles[2], anchors[2].id), { mention, signer: Keypair.generate() });
    expect(await run()).toMatchObject({
      says: "0 verified",
      ignored: { strangers: 1 },
      monitor: { new: { anchors: 0 } },
    });
    const late = await at("2026-03-05", log.key, readerArgs(net), "--state", state, "--max-age", "26h");
    expect(late.says).toBe("1 failed silence");
    net.chain.omitted.add(anchors[2].signature);
    expect((await run()).says).toBe("1 failed rollback");
  });

  test("a fork whose bundle is withheld is kept by its transaction", async () => {
    const { net, log, state, run } = await watchingNetwork();
    const { id, signature } = post(net, log, forkOf(0, 14).bundle(0, 14));
    net.storage.payloads.delete(id);
    expect((await run()).says).toMatch(/^1 failed fork/);
    expect(readFileSync(`${state}.fork`, "utf8")).toContain(`transaction ${signature}`);
    net.chain.omitted.add(signature);
    expect((await run()).says).toBe("1 failed fork");
  });

  test("--save adds the new bundles to those of earlier runs", async () => {
    const [net, { log, bundles }, saved] = [await localnet(), story(), tempDir()];
    const args = [log.key, readerArgs(net), "--state", newState(), "--save", saved].flat();
    for (const bundle of bundles) {
      post(net, log, bundle);
      expect((await requestsDuring(net, () => at(NOW, args))).asked.bundles).toBe(1);
    }
    expect([readdirSync(saved).length, (await at(NOW, log.key, "--from", saved)).checked.entries]).toEqual([3, 14]);
  });
});

describe("silence", () => {
  const log = new TestLog().grow(5);
  const says = async (time, ...args) => (await at(time, log.key, ...args, "--max-age", "26h")).says;

  test("counts from the end of the signed day, with or without a state, which it does not move", async () => {
    const [folder, state] = [folderOf([log.bundle(0, 5)]), newState()];
    expect(await says("2026-03-03T02:00:00Z", "--from", folder)).toBe("0 verified");
    expect(await says("2026-03-03T02:00:01Z", "--from", folder, "--state", state)).toBe("1 failed silence");
    expect(existsSync(state)).toBe(false);
    put(folder, "again.json", log.bundle(0, 5));
    expect(await says("2026-03-03T02:00:01Z", "--from", folder)).toBe("1 failed silence");
    put(folder, "beat.json", heartbeat(log, "2026-03-03"));
    expect(await says("2026-03-03T02:00:01Z", "--from", folder)).toBe("0 verified");
  });

  test("a day that has not begun is refused", async () => {
    const folder = folderOf([log.bundle(0, 5), heartbeat(log, "2026-03-02")]);
    expect(await says("2026-03-01T23:50:00Z", "--from", folder)).toBe("1 failed dated_in_future");
    expect(await says("2026-03-01T23:58:00Z", "--from", folder)).toBe("0 verified");
  });

  test("counts from a block's time, but a memo that is posted again does not outlast its day", async () => {
    const [net, bundle] = [await localnet(), log.bundle(0, 5)];
    const args = [...readerArgs(net), "--state", newState()];
    const { id } = post(net, log, bundle, "2026-03-01T01:00:00Z");
    expect(await says("2026-03-02T03:00:00Z", args)).toBe("0 verified");
    expect(await says("2026-03-02T03:00:01Z", args)).toBe("1 failed silence");
    post(net, log, bundle, "2026-03-09T00:00:00Z", id);
    post(net, log, heartbeat(log, "2026-03-01"), "2026-03-09T00:00:00Z");
    expect(await says("2026-03-09T01:00:00Z", args)).toBe("1 failed silence");
    expect(await says("2026-03-09T01:00:00Z", readerArgs(net))).toBe("1 failed silence");
    post(net, log, heartbeat(log, "2026-03-08"), "2026-03-09T00:30:00Z");
    expect(await says("2026-03-10T02:30:00Z", args)).toBe("0 verified");
    post(net, log, heartbeat(log, "2026-03-10"), "2027-01-01T00:00:00Z");
    expect(await says("2026-03-10T02:30:00Z", args)).toBe("1 failed dated_in_future");
  });

  test("counts from a named witness's time, but an old bundle that is cosigned anew does not outlast its day", async () => {
    // This witness's clock always says 2026-12-25T10:49:59Z.
    const seer = witness("seer.example");
    const cosignedOf = (day) => {
      const bundle = heartbeat(log, day, 5, 0);
      return [
        "--from",
        folderOf([{ ...bundle, log: { ...bundle.log, checkpoint: seer.cosign(bundle.log.checkpoint) } }]),
      ];
    };
    expect(await says("2026-12-26T12:49:59Z", cosignedOf("2026-12-25"), "--witness", seer.key)).toBe("0 verified");
    expect(await says("2026-12-26T12:50:00Z", cosignedOf("2026-12-25"), "--witness", seer.key)).toBe(
      "1 failed silence",
    );
    const kept = [...cosignedOf("2026-12-25"), "--state", newState()];
    expect(await says("2026-12-26T12:50:00Z", kept)).toBe("0 verified");
    expect(await says("2026-12-26T12:50:00Z", kept, "--witness", seer.key)).toBe("1 failed silence");
    expect(await says("2026-12-25T11:00:00Z", cosignedOf("2026-12-01"), "--witness", seer.key)).toBe(
      "1 failed silence",
    );
  });

  test("a node that is out of reach is never silence, and is said to have been so for too long", async () => {
    const { net, log, state } = await watchingNetwork();
    net.faults.add({ on: "getGenesisHash", kind: 403, times: 2 });
    const run = (time) => at(time, log.key, readerArgs(net), "--state", state, "--max-age", "26h");
    expect(await run("2026-03-03T14:00:00Z")).toMatchObject({
      says: "3 unchecked rpc_unreachable",
      monitor: { age_seconds: 93_600 },
    });
    expect((await run("2026-03-03T14:00:01Z")).says).toBe("3 unchecked rpc_unreachable unchecked_too_long");
  });
});
