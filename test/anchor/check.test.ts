/** @module-tag slow */
import { cpSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Keypair } from "@solana/web3.js";
import { expect, test } from "vitest";
import { journalOf } from "../../src/store/anchoring.js";
import { tilePath } from "../../verify/log/tiles.js";
import { filesUnder, tempDir } from "../support/files.js";
import { localnet, payerOf } from "../support/localnet.js";
import { nightlyStore, witnessWithState } from "./routine-support.js";
import { bundlePaths, fill, on } from "./support.js";

test("`check` tells what has become of each destination, and changes nothing", async () => {
  const [{ memory, l3, context }, net, witness] = [await nightlyStore(), await localnet(), await witnessWithState()];
  const [to, site, olderSite, journal] = [tempDir(), tempDir(), tempDir(), journalOf(context.store)];
  const everything = () => [journal.trips(), journal.notes(), filesUnder(to), filesUnder(site), { ...witness.state }];
  /** Of the folder, the network, the tiles and the witness. */
  async function expectStates(expected) {
    const before = everything();
    const { ok, destinations } = await l3.check();
    expect(destinations.map(({ state }) => state).join(" ")).toBe(expected);
    expect(ok).toBe(/^(there ?|behind ?)+$/.test(expected));
    expect(everything()).toEqual(before);
  }
  await expect(l3.check()).rejects.toMatchObject({ code: "no_destination" });
  await l3.anchor({ to });
  const [{ location }] = (await l3.anchor(on(net))).anchors;
  await l3.tiles(site);
  await l3.cosign([witness.address]);
  cpSync(site, olderSite, { recursive: true });
  await expectStates("there there there there");
  await fill(memory, 1);
  await expectStates("behind behind behind behind");
  await l3.anchor({ all: true });

  const [[bundle], tile] = [bundlePaths(to), join(site, tilePath(0, 0, 5))];
  for (const file of [bundle, tile]) writeFileSync(file, readFileSync(file).subarray(9));
  await expectStates("damaged there damaged there");
  for (const file of [bundle, tile]) rmSync(file);
  net.storage.payloads.delete(location);
  witness.state.size = 0;
  await expectStates("lost lost lost lost");
  await l3.anchor(on(net, { repair: true, publish: "checkpoint" }));
  await l3.anchor({ to, repair: true, publish: "checkpoint" });
  await expectStates("lost lost lost lost");
  await l3.anchor({ all: true });
  await expectStates("there there there there");
  cpSync(olderSite, site, { recursive: true });
  await expectStates("there there lost there");

  renameSync(join(site, "checkpoint"), join(site, "gone"));
  net.faults.add({ on: "raw", kind: 403 });
  await witness.stop();
  await expectStates("there unreachable unreachable unreachable");
});

test("what is spent is what the wallet and the credits lost, a failed memo included", async () => {
  const [{ memory, l3 }, net] = [await nightlyStore(), await localnet()];
  const balance = () => net.chain.balance(payerOf(net).publicKey.toBase58());
  const [lamports, credits] = [balance(), 1e12];
  net.storage.credits = credits;
  await fill(memory, 400);
  net.faults.add({ on: "sendTransaction", kind: "failTransaction" });
  await l3.anchor(on(net));
  await l3.anchor(on(net, { heartbeat: true }));
  expect([lamports - balance(), net.storage.credits < credits]).toEqual([30_000, true]);
  const spent = { lamports: 30_000, winc: String(credits - net.storage.credits), unknownFees: 0, unknownUploads: 0 };
  expect(await l3.destinations()).toMatchObject([{ spent }]);

  net.faults.add({ on: "upload", kind: "dropReply" });
  net.faults.add({ on: "getTransaction", kind: 403 });
  await l3.anchor(on(net, { heartbeat: true }));
  expect(await l3.destinations()).toMatchObject([{ spent: { ...spent, unknownFees: 1, unknownUploads: 1 } }]);
});

test("a wallet's days are counted at the recent rate, with a warning before it runs dry", async () => {
  const [{ l3, clock }, net] = [await nightlyStore(), await localnet()];
  const [payer, wallet] = [Keypair.generate(), join(tempDir(), "wallet.json")];
  writeFileSync(wallet, JSON.stringify([...payer.secretKey]));
  net.chain.airdrop(payer.publicKey.toBase58(), net.chain.rentExemptMinimum(0) + 32 * 10_000);
  async function night() {
    const result = await l3.anchor(on(net, { wallet, heartbeat: true }));
    clock.advanceDays(1);
    return result;
  }
  await night();
  expect(await night()).toMatchObject({ wallet: { anchorsLeft: 30, daysLeft: 30 }, warnings: [] });
  expect((await night()).warnings).toEqual([expect.stringContaining("runs dry in about 29 days")]);
  clock.advanceDays(40);
  expect(await l3.check()).toMatchObject({
    warnings: [],
    destinations: [{ wallet: { anchorsLeft: 29, daysLeft: null } }],
  });
});
