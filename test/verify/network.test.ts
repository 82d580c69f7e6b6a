// @module-tag slow
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { Keypair } from "@solana/web3.js";
import { describe, expect, test } from "vitest";
import { LIMITS } from "../../verify/core/limits.js";
import { NETWORKS } from "../../verify/solana/networks.js";
import { tempDir } from "../support/files.js";
import { landMemo, localnet, readerArgs, storePayload } from "../support/localnet.js";
import { anchorAll, brief, fileOf, run, signerOf, verdictFor } from "./support.js";
import { forkOf, inclusion, leafOf, memoOf, root, sha, story, TestLog } from "./writer.js";

async function anchoredStory() {
  const [net, { log, bundles }] = [await localnet(), story()];
  const anchors = anchorAll(net, log, bundles);
  return { net, log, bundles, anchors, verify: (...more) => verdictFor(log.key, readerArgs(net), ...more) };
}

test("finds every anchor from the key alone, over short pages, and saves them for an offline check", async () => {
  const { net, log, anchors, verify } = await anchoredStory();
  net.chain.pageSize = 2;
  const saved = join(tempDir(), "saved");
  const verdict = await verify("--save", saved);
  expect(verdict).toMatchObject({ exit: 0, checked: { consistency: 14, entries: 14, bodies: 5, tombstones: 2 } });
  expect(verdict.anchors.map(({ signature }) => signature)).toEqual(anchors.map(({ signature }) => signature));
  const time = new Date(net.chain.landed.at(-1).blockTime * 1000).toISOString();
  expect(verdict.proven.join("\n")).toContain(`The first 14 entries had been fixed by ${time}`);
  expect(readdirSync(saved)).toHaveLength(3);
  expect(await verdictFor(log.key, "--from", saved)).toMatchObject({ exit: 0, checked: verdict.checked });
});

test("a stranger's memo and a failed transaction are ignored and counted", async () => {
  const { net, log, verify } = await anchoredStory();
  const rival = forkOf(0, 14).bundle(0, 14);
  const memo = memoOf(rival, storePayload(net, JSON.stringify(rival)));
  const mention = signerOf(log).publicKey.toBase58();
  landMemo(net, memo, { mention, signer: Keypair.generate() });
  landMemo(net, memo, { signer: signerOf(log), fault: "failTransaction" });
  landMemo(net, "hello", { mention });
  expect(await verify()).toMatchObject({ exit: 0, ignored: { strangers: 1, failed: 1, unrelated: 1 } });
  expect((await run(log.key, readerArgs(net))).stdout).toMatch(
    /1 failed transaction\n.*1 memo that the anchor key did not/,
  );
});

test("a fork on the chain is convicted, by its memo alone if its bundle is gone", async () => {
  const [net, log, other] = [await localnet(), new TestLog().grow(7), forkOf(3, 7)];
  const [, , forked] = anchorAll(net, log, [log.bundle(0, 3), log.bundle(3, 7), other.bundle(3, 7)]);
  const verdict = await verdictFor(log.key, readerArgs(net));
  expect(verdict).toMatchObject({
    exit: 1,
    problems: [{ code: "fork", evidence: [log.checkpoint(), other.checkpoint()] }],
  });
  net.storage.payloads.delete(forked.id);
  const { exit, stdout } = await run(log.key, readerArgs(net));
  expect([exit, stdout]).toEqual([1, expect.stringContaining(`transaction ${forked.signature}`)]);
});

describe("exit 3", () => {
  const always =
    (on, kind) =>
    ({ net }) =>
      net.faults.add({ on, kind, times: Number.POSITIVE_INFINITY, retryAfter: 0 });
  test.each([
    ["a node that cuts connections", "rpc_unreachable", always("getGenesisHash", "dropRequest")],
    ["a node that refuses", "rpc_unreachable", always("getSignaturesForAddress", 403)],
    ["a node that never stops throttling", "rpc_unreachable", always("getTransaction", 429)],
    [
      "a node that asks for an hour's wait",
      "rpc_unreachable",
      ({ net }) => net.faults.add({ on: "getTransaction", kind: 429, retryAfter: 3600 }),
    ],
    ["a gateway that refuses", "bundle_unavailable", always("raw", 451)],
    ["pending data", "bundle_unavailable", always("raw", "pending")],
    ["half a download", "bundle_unavailable", always("raw", "wrongData")],
    ["a lost bundle", "bundle_unavailable", ({ net, anchors }) => net.storage.payloads.delete(anchors[1].id)],
    ["a lost newest bundle", "bundle_unavailable", ({ net, anchors }) => net.storage.payloads.delete(anchors[2].id)],
    ["a gap in the history", "history_gap", ({ net, anchors }) => net.chain.omitted.add(anchors[1].signature)],
    ["a history without its start", "history_gap", ({ net, anchors }) => net.chain.omitted.add(anchors[0].signature)],
    [
      "an empty history",
      "no_anchor",
      ({ net, anchors }) => anchors.map(({ signature }) => net.chain.omitted.add(signature)),
    ],
    ["a pruned transaction", "history_pruned", ({ net, anchors }) => net.chain.pruned.add(anchors[2].signature)],
    [
      "another network",
      "wrong_network",
      ({ net }) => Object.assign(net.chain, { genesisHash: NETWORKS.devnet.genesisHash }),
    ],
    [
      "a memo of a later version",
      "format_unsupported",
      ({ net, log }) => landMemo(net, "MEMSEAL v2 x", { signer: signerOf(log) }),
    ],
    [
      "a node that rewrites a memo",
      "rpc_bad_reply",
      ({ net }) => {
        const { wire } = net.chain.landed.at(-1);
        wire[wire.length - 1] ^= 1;
      },
    ],
  ])("%s: %s", async (_, code, harm) => {
    const setup = await anchoredStory();
    harm(setup);
    const verdict = await setup.verify();
    expect([verdict.exit, brief(verdict)]).toEqual([3, `unchecked ${code}`]);
  });

  test("a history that lacks its newest anchor, when an earlier verdict or a second node knows of it", async () => {
    const { net, anchors, verify } = await anchoredStory();
    const second = await localnet();
    second.chain.landed.push(...net.chain.landed);
    const earlier = await verify("--rpc", second.rpc);
    expect(earlier).toMatchObject({ exit: 0, nodes: 2 });
    net.chain.omitted.add(anchors[2].signature);
    expect(await verify()).toMatchObject({ exit: 0, checked: { consistency: 11 } });
    expect(await verify("--since", fileOf(earlier))).toMatchObject({ exit: 3, problems: [{ code: "anchors_behind" }] });
    expect(await verify("--rpc", second.rpc)).toMatchObject({ exit: 3, problems: [{ code: "nodes_disagree" }] });
  });
});

test("one node cannot backdate an anchor when a second is asked", async () => {
  const { net, anchors, verify } = await anchoredStory();
  const second = await localnet();
  second.chain.landed.push(...net.chain.landed.map((landed) => ({ ...landed })));
  net.chain.landed[0].blockTime -= 86_400;
  expect(brief(await verify("--rpc", second.rpc))).toBe("unchecked nodes_disagree");
  expect(brief(await verify("--rpc", second.rpc, "--tx", anchors[0].signature))).toBe("unchecked nodes_disagree");
  // A node that does not know the time contradicts nothing.
  second.chain.landed[0].blockTime = null;
  expect(brief(await verify("--rpc", second.rpc))).toBe("verified");
});

test("a node that gives no time hides neither another's time nor a disagreement", async () => {
  const { net, anchors, verify } = await anchoredStory();
  const [second, third] = [await localnet(), await localnet()];
  for (const { chain } of [second, third]) chain.landed.push(...net.chain.landed.map((landed) => ({ ...landed })));
  net.chain.landed[0].blockTime = null;
  second.chain.landed[0].blockTime = Date.parse("2020-01-01") / 1000;
  for (const one of [[], ["--tx", anchors[0].signature]]) {
    expect(brief(await verify("--rpc", second.rpc, ...one))).toBe("failed dated_after_anchor");
    expect(brief(await verify("--rpc", second.rpc, "--rpc", third.rpc, ...one))).toBe("unchecked nodes_disagree");
  }
});

test("a gateway that never answers is waited for once, and the next one serves", async () => {
  const { net, log } = await anchoredStory();
  const dead = await localnet();
  dead.faults.add({ on: "raw", kind: "dropRequest", times: Number.POSITIVE_INFINITY });
  expect(brief(await verdictFor(log.key, "--gateway", dead.gateway, readerArgs(net)))).toBe("verified");
  expect(dead.faults.calls).toHaveLength(LIMITS.attempts);
});

test("passing faults are outlasted", async () => {
  const { net, verify } = await anchoredStory();
  net.faults.add({ on: "getSignaturesForAddress", kind: 429, retryAfter: 0 });
  net.faults.add({ on: "getTransaction", kind: "dropReply" });
  net.faults.add({ on: "raw", kind: 503 });
  expect([brief(await verify()), net.faults.unspent]).toEqual(["verified", []]);
});

test.each([
  ["bundle_changed", (bundle) => Object.assign(bundle, { created_at: "2020-01-01" })],
  ["entry_edited", ({ log }) => log.entries.push(log.entries.pop().replace("active", "held"))],
  ["body_misdated", ({ records }) => Object.assign(records[0], { created_at: "2020-01-01" })],
  ["consistency_failed", ({ log }) => log.consistency.reverse()],
])("a changed bundle fails with %s, unless another gateway has the real one", async (code, tamper) => {
  const { net, bundles, anchors, verify } = await anchoredStory();
  const mirror = await localnet();
  mirror.storage.payloads.set(anchors[1].id, net.storage.payloads.get(anchors[1].id));
  tamper(bundles[1]);
  net.storage.payloads.set(anchors[1].id, Buffer.from(JSON.stringify(bundles[1])));
  expect(brief(await verify())).toBe(`failed ${code}`);
  expect(await verify("--gateway", mirror.gateway)).toMatchObject({ exit: 0, checked: { entries: 14, bodies: 5 } });
});

test.each([
  ["holds back the newest entries", (log) => log.bundle(11, 14), ({ log }) => log.entries.splice(0)],
  [
    "edits the last entry of a filling",
    (log) => log.bundle(11, 11, { first: 5, end: 8 }),
    ({ log }) => log.entries.push(log.entries.pop().replace(/"body":"./, '"body":"0')),
  ],
])("a gateway that %s is refused, and the next one serves", async (_, make, tamper) => {
  const [{ log, bundles }, net, mirror] = [story(), await localnet(), await localnet()];
  const bundle = make(log);
  const filled = bundle.log.first < 11;
  const before = filled ? log.bundle(5, 11, { first: 0, end: 0 }) : bundles[1];
  const after = filled ? [log.bundle(11, 11, { first: 8 })] : [];
  const { id } = anchorAll(net, log, [bundles[0], before, bundle, ...after])[2];
  mirror.storage.payloads.set(id, net.storage.payloads.get(id));
  tamper(bundle);
  net.storage.payloads.set(id, Buffer.from(JSON.stringify(bundle)));
  expect(brief(await verdictFor(log.key, readerArgs(net)))).toMatch(/^failed bundle_signature_invalid/);
  const mended = await verdictFor(log.key, readerArgs(net), "--gateway", mirror.gateway);
  expect(mended).toMatchObject({ exit: 0, checked: { entries: filled ? 11 : 14 } });
});

test("a later bundle covers a lost one, and the verdict says so", async () => {
  const { net, log, anchors, verify } = await anchoredStory();
  net.storage.payloads.delete(anchors[1].id);
  anchorAll(net, log, [log.bundle(14, 14, { first: 5, end: 11 })]);
  const verdict = await verify();
  expect(verdict).toMatchObject({ exit: 0, checked: { entries: 14, bodies: 3 } });
  expect(verdict.anchors.map(({ bundle }) => bundle)).toEqual(["checked", "covered", "checked", "checked"]);
  expect(verdict.not_proven.join()).toMatch(/1 lost bundle/);
});

test("a lost bundle of bodies alone is not covered by the log's merely going on", async () => {
  const { net, log, verify } = await anchoredStory();
  const [lost] = anchorAll(net, log, [log.bundle(14, 14, { bodies: [13] }), log.grow(16).bundle(14, 16)]);
  net.storage.payloads.delete(lost.id);
  expect(brief(await verify())).toBe("unchecked bundle_unavailable");
});

describe("--tx", () => {
  test("checks one of our anchors against the key, and only the key's own", async () => {
    const { net, log, bundles, anchors, verify } = await anchoredStory();
    const { id, signature } = anchors[1];
    expect(await verify("--tx", signature)).toMatchObject({ exit: 0, anchor: { system: "memseal", leaves: 4 } });
    expect(brief(await verdictFor(readerArgs(net), "--tx", signature))).toBe("input bad_usage");
    expect(brief(await verify("--tx", landMemo(net, memoOf(bundles[1], id))))).toBe("failed not_an_anchor");
    expect(brief(await verify("--tx", landMemo(net, "hello")))).toBe("failed not_an_anchor");
    const failing = landMemo(net, memoOf(bundles[1], id), { signer: signerOf(log), fault: "failTransaction" });
    expect(brief(await verify("--tx", failing))).toBe("failed transaction_failed");
    expect(brief(await verify("--tx", "1".repeat(64)))).toBe("unchecked history_pruned");
  });

  test.each(["MEMSEAL v2 x", "PADAM-NOCTURNE v2 x", "AIFA-ANCHOR v2 x"])(
    "%s is of a later version, and no sign of tampering",
    async (memo) => {
      const net = await localnet();
      expect(brief(await verdictFor(readerArgs(net), "--tx", landMemo(net, memo)))).toBe(
        "unchecked format_unsupported",
      );
    },
  );

  test.each(["padam-l3/1", "padam-l3/2"])("checks %s, and names the paying wallet", async (format) => {
    const net = await localnet();
    const records = ["a", "b"].map((id) => ({ id, created_at: "2026-10-08", data: sha(id).toString("base64") }));
    const forgets = [{ id: "c", destroyed_at: "2026-10-08T12:34:56.789012+00:00" }];
    const prefix = (id) => Buffer.from(format.endsWith("2") ? `${id}\x1f` : "");
    const leaves = [
      ...records.map(({ id }) => sha("\x00", prefix(id), sha(id))),
      sha(`\x02AIFA-FORGET|c|${forgets[0].destroyed_at}`),
    ];
    const bundle = { format, scheme: "anything", records, forgets, root: root(leaves).toString("hex") };
    const id = storePayload(net, JSON.stringify(bundle));
    const signature = landMemo(net, `PADAM-NOCTURNE v1 root=${bundle.root} n=3 ar=${id} d=2026-10-08`);
    const verify = (...key) => verdictFor(key, readerArgs(net), "--tx", signature);
    const verdict = await verify();
    expect(verdict).toMatchObject({ exit: 0, anchor: { system: "PADAM", payer: net.chain.landed[0].addresses[0] } });
    expect(verdict.not_proven.join()).toMatch(/nothing links this anchor/);
    expect(brief(await verify(new TestLog().key))).toBe("failed not_an_anchor");

    records[0].id = "z";
    net.storage.payloads.set(id, Buffer.from(JSON.stringify(bundle)));
    expect(brief(await verify())).toBe(format.endsWith("2") ? "failed bundle_changed" : "verified");
    forgets.pop();
    net.storage.payloads.set(id, Buffer.from(JSON.stringify(bundle)));
    expect(brief(await verify())).toBe("failed bundle_changed");
  });

  test("checks a CODE Eternal leaf by its path", async () => {
    const net = await localnet();
    const leaves = ["a", "b", "c", "d", "e"].map(leafOf);
    const signature = landMemo(net, `AIFA-ANCHOR v1 2026-10-08 root=${root(leaves).toString("hex")} n=5`);
    const path = inclusion(2, leaves)
      .map((hash) => hash.toString("hex"))
      .join();
    const verify = (leaf) =>
      verdictFor(readerArgs(net), "--tx", signature, "--leaf", leaf.toString("hex"), "--index", "2", "--path", path);
    expect(await verify(leaves[2])).toMatchObject({ exit: 0, anchor: { system: "CODE Eternal" } });
    expect(brief(await verify(leaves[3]))).toBe("failed inclusion_failed");
  });
});
