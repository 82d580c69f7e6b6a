// What a released memory gave to strangers still verifies, and can be built on.
// @module-tag slow
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { VersionedTransaction } from "@solana/web3.js";
import { describe, expect, test } from "vitest";
import { TILE_WIDTH } from "../../verify/log/tiles.js";
import { l3Verify } from "../support/commands.js";
import { filesUnder } from "../support/files.js";
import { localnet, readerArgs } from "../support/localnet.js";
import { copyOf, readJson, SETS } from "./support.js";

async function verdictOf({ expected }, ...args) {
  const run = await l3Verify([expected.verifierKey, ...args, "--json"]);
  expect([run.status, run.json().problems], args.join(" ")).toEqual([0, []]);
  return run.json();
}

/** A localnet whose history is the recorded transactions, and whose gateway has the recorded bundles. */
async function replayed({ file, filesIn }) {
  const net = await localnet();
  for (const { wire: encoded, ...facts } of readJson(file("network", "transactions.json"))) {
    const wire = Buffer.from(encoded, "base64");
    const transaction = VersionedTransaction.deserialize(wire);
    const addresses = transaction.message.staticAccountKeys.map(String);
    const memos = transaction.message.compiledInstructions.map(({ data }) => `${Buffer.from(data)}`);
    net.chain.landed.push({ ...facts, wire, transaction, addresses, memos, err: null, logs: [], finalized: true });
    net.chain.slot = facts.slot;
  }
  for (const bundle of filesIn("network/arweave")) net.storage.payloads.set(basename(bundle), readFileSync(bundle));
  return net;
}

describe.each(SETS)("%s", (set) => {
  test("its folder of anchors verifies, with every entry, its bodies and a witness", async () => {
    const copy = copyOf(set);
    const { entries, witness } = copy.expected;
    const args = ["--from", copy.file("anchors"), "--witness", witness, "--since", copy.file("early.checkpoint")];
    const { checked } = await verdictOf(copy, ...args);
    expect(checked).toMatchObject({ consistency: entries, entries });
    expect(checked.bodies).toBeGreaterThan(copy.expected.records.length);
  });

  test("its documents, pages, proof and checkpoint verify against those anchors", async () => {
    const copy = copyOf(set);
    const documents = copy.filesIn("documents");
    expect(documents.length).toBeGreaterThanOrEqual(10);
    for (const file of documents) {
      const witness = file.endsWith("cosigned.checkpoint") ? ["--witness", copy.expected.witness] : [];
      await verdictOf(copy, "--file", file, "--from", copy.file("anchors"), ...witness);
    }
  });

  test("its memo transactions and their bundles verify", async () => {
    const copy = copyOf(set);
    const { checked } = await verdictOf(copy, ...readerArgs(await replayed(copy)));
    expect(checked.consistency).toBe(copy.expected.entries);
    expect(checked.entries).toBeGreaterThan(0);
  });

  test("its store goes on anchoring to the same folder and network, and its tiles grow", async () => {
    const copy = copyOf(set);
    const [{ memory }, net] = [await copy.open(), await replayed(copy)];
    const { rpc, upload, gateway, wallet } = net;
    const tiles = filesUnder(copy.file("tiles", "tile"));
    await memory.forget(copy.expected.ids.aliased);
    const { entries } = (await memory.stats()).log;

    await memory.l3.anchor({ to: copy.file("anchors"), publish: "ciphertext" });
    await memory.l3.anchor({ network: "localnet", rpc, upload, gateway, wallet });
    for (const place of [["--from", copy.file("anchors")], readerArgs(net)]) {
      expect((await verdictOf(copy, ...place)).checked).toMatchObject({ entries });
    }
    await memory.l3.tiles(copy.file("tiles"));
    expect(tiles.size).toBeGreaterThan(0);
    for (const [path, bytes] of tiles) {
      const grown = readFileSync(path.replace(/\.p.\d+$/, entries < TILE_WIDTH ? `.p/${entries}` : ""));
      expect(grown.subarray(0, bytes.length).equals(bytes)).toBe(true);
    }
  });
});
