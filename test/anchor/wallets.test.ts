import { generateKeyPairSync } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { base58 } from "@scure/base";
import { Keypair } from "@solana/web3.js";
import { expect, test } from "vitest";
import { servicesOf } from "../../anchor/network/endpoints.js";
import { readWallet } from "../../anchor/network/wallet.js";
import { NETWORKS } from "../../verify/solana/networks.js";
import { tempDir } from "../support/files.js";
import { localnet } from "../support/localnet.js";
import { newStore, on, verdictOn } from "./support.js";

function fileOf(text) {
  const path = join(tempDir(), "wallet");
  writeFileSync(path, text);
  return path;
}

test("a keypair reads the same however it was saved, and no error quotes one", () => {
  const { secretKey, publicKey } = Keypair.generate();
  const [array, encoded] = [JSON.stringify([...secretKey], null, 2), base58.encode(secretKey)];
  for (const text of [array, `\ufeff${array.replaceAll("\n", "\r\n")}\r\n`, `${encoded}\n`]) {
    expect(readWallet(fileOf(text)).publicKey).toEqual(publicKey.toBuffer());
  }
  const mismatched = JSON.stringify([...secretKey].with(63, secretKey[63] ^ 1));
  for (const text of [
    "",
    "{}",
    array.slice(0, -9),
    mismatched,
    encoded.slice(9),
    JSON.stringify([...secretKey].with(0, 256)),
  ]) {
    expect(() => readWallet(fileOf(text))).toThrow(/^\S+wallet is not a wallet, or is damaged\./);
  }
  expect(() => readWallet(encoded)).toThrow(/^There is no wallet file at the path given\.$/);
});

test("an Arweave wallet takes over an upload that the Solana wallet could not pay for", { tags: "slow" }, async () => {
  const [net, { l3, key }] = [await localnet(), await newStore()];
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 4096 });
  const uploadWallet = fileOf(JSON.stringify(privateKey.export({ format: "jwk" })));
  await expect(l3.anchor(on(net, { wallet: uploadWallet }))).rejects.toThrow("`uploadWallet`");

  net.faults.add({ on: "upload", kind: 402 });
  await expect(l3.anchor(on(net))).rejects.toMatchObject({ code: "upload_unpaid" });
  const [unpaid] = await l3.status();
  const { anchors } = await l3.anchor(on(net, { uploadWallet }));
  expect(net.storage.charges).toEqual([anchors[0].location]);
  expect(anchors[0].location).not.toBe(unpaid.location);
  expect(await verdictOn(net, key)).toMatchObject({ exit: 0 });
});

test("an unfunded wallet is named before anything is uploaded", async () => {
  const [net, { l3 }, poor] = [await localnet(), await newStore(), Keypair.generate()];
  const wallet = fileOf(JSON.stringify([...poor.secretKey]));
  await expect(l3.anchor(on(net, { wallet }))).rejects.toThrow(`Wallet ${poor.publicKey} holds 0 lamports`);
  expect(net.storage.charges).toEqual([]);
  net.chain.airdrop(poor.publicKey.toBase58(), net.chain.rentExemptMinimum(0) + 10_000);
  expect((await l3.anchor(on(net, { wallet }))).anchors).toHaveLength(1);
});

test("a node must be on the network that was named, and mainnet needs its mode spelled out", async () => {
  const [net, { l3 }] = [await localnet(), await newStore()];
  await expect(l3.anchor(on(net, { network: "devnet" }))).rejects.toMatchObject({ code: "wrong_network" });
  net.chain.genesisHash = NETWORKS.mainnet.genesisHash;
  await expect(l3.anchor(on(net))).rejects.toMatchObject({ code: "wrong_network" });
  await expect(l3.anchor(on(net, { network: "mainnet" }))).rejects.toMatchObject({ code: "publish_mode_needed" });
  expect(net.storage.charges).toEqual([]);

  net.chain.genesisHash = NETWORKS.devnet.genesisHash;
  await l3.anchor(on(net, { network: "devnet" }));
  const [{ links, transaction, blockTime }] = await l3.status();
  expect(links.transaction).toBe(`https://explorer.solana.com/tx/${transaction}?cluster=devnet`);
  expect(Date.parse(blockTime)).toBe(net.chain.landed[0].blockTime * 1000);
});

test("a given URL replaces every default that it stands for, and a localnet stays on loopback", () => {
  const local = { rpc: "http://127.0.0.1:1", upload: "http://127.0.0.1:2/", gateway: "http://127.0.0.1:3" };
  expect(servicesOf({ network: "mainnet", ...local })).toMatchObject({
    rpc: local.rpc,
    upload: "http://127.0.0.1:2",
    payment: "http://127.0.0.1:2",
    gateways: [local.gateway],
  });
  for (const name of ["rpc", "upload", "payment", "gateway"]) {
    expect(() => servicesOf({ network: "localnet", ...local, [name]: "https://example.invalid" })).toThrow("loopback");
  }
  expect(() => servicesOf({ network: "localnet", ...local, upload: undefined })).toThrow("no default");
});

test("a wallet with any one character changed is refused, or still signs for its own address", { tags: "slow" }, () => {
  const jwk = generateKeyPairSync("rsa", { modulusLength: 4096 }).privateKey.export({ format: "jwk" });
  const changed = (text, at) => text.slice(0, at) + (text[at] === "b" ? "c" : "b") + text.slice(at + 1);
  const damaged = (...fields) =>
    fileOf(JSON.stringify({ ...jwk, ...Object.fromEntries(fields.map((name) => [name, changed(jwk[name], 2)])) }));
  for (const fields of [["n"], ["e"], ["d", "p"], ["d", "qi"]]) {
    expect(() => readWallet(damaged(...fields))).toThrow("is damaged");
  }
  expect(readWallet(damaged("d")).publicKey.toString("base64url")).toBe(jwk.n);

  const encoded = base58.encode(Keypair.generate().secretKey);
  for (let at = 0; at < encoded.length; at++) {
    expect(() => readWallet(fileOf(changed(encoded, at)))).toThrow("is damaged");
  }
});

test("a dry run refuses a wallet that could not pay for every bundle", async () => {
  const [net, { l3 }, poor] = [await localnet(), await newStore({ records: 30 }), Keypair.generate()];
  const rehearsal = on(net, { wallet: fileOf(JSON.stringify([...poor.secretKey])), dryRun: true });
  const rent = net.chain.rentExemptMinimum(0);
  net.chain.airdrop(poor.publicKey.toBase58(), rent + 10_000);
  expect((await l3.anchor(rehearsal)).planned).toHaveLength(1);

  const inPieces = { ...rehearsal, maxBundleBytes: 8192 };
  const { planned } = await l3.anchor({ ...inPieces, wallet: undefined });
  await expect(l3.anchor(inPieces)).rejects.toThrow(`needs ${rent + planned.length * 10_000}`);
});
