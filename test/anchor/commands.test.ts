import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { tilePath } from "../../verify/log/tiles.js";
import { builtFile, l3Verify, memseal } from "../support/commands.js";
import { tempDir } from "../support/files.js";
import { readerArgs, writerArgs } from "../support/localnet.js";
import { copyOf, fill, newStore } from "./support.js";

test("`localnet` serves `l3` and `l3-verify` until it is stopped", async () => {
  const { path, key } = await newStore();
  const child = spawn(process.execPath, [builtFile("memseal.js"), "localnet"]);
  onTestFinished(() => void child.kill());
  const net = JSON.parse((await once(child.stdout, "data"))[0]);
  expect(Object.keys(net)).toEqual(["rpc", "upload", "gateway", "wallet"]);

  const dry = await memseal(["l3", "--db", path, ...writerArgs(net), "--dry-run"]);
  expect(dry.stdout).toMatch(
    /Would anchor 4 entries at localnet.*4 receipts.*10,000 lamports.*about 0\.0+\d+ Turbo credits/s,
  );
  const run = await memseal(["l3", "--db", path, ...writerArgs(net), "--json"]);
  expect(run).toMatchObject({ status: 0, stderr: "" });
  const [{ transaction }] = run.json().anchors;
  expect((await memseal(["l3", "status", "--db", path])).stdout).toContain(transaction);
  expect(await l3Verify([key, ...readerArgs(net)])).toMatchObject({ status: 0 });

  child.kill("SIGTERM");
  expect(await once(child, "close")).toEqual([0, null]);
  expect(existsSync(net.wallet)).toBe(false);
});

test("`l3 proof` writes what `l3-verify` accepts, and replaces nothing but a proof", async () => {
  const [{ path, key, ids }, out] = [await newStore(), join(tempDir(), "receipt.tlog-proof")];
  expect(await memseal(["l3", "proof", ids[0], "--db", path, "--out", out])).toMatchObject({ status: 0 });
  expect(await l3Verify([key, "--file", out])).toMatchObject({ status: 0 });

  const keyring = readFileSync(`${path}.key`);
  expect(await memseal(["l3", "proof", ids[0], "--db", path, "--out", `${path}.key`])).toMatchObject({ status: 1 });
  expect(readFileSync(`${path}.key`)).toEqual(keyring);
});

test("bad usage is refused before anything is written", async () => {
  const [{ l3, path }, to] = [await newStore(), join(tempDir(), "out")];
  for (const options of [
    {},
    { to: "" },
    { to: path },
    { to: join(path, "under") },
    { to, network: "localnet" },
    { to, wallet: "wallet.json" },
    { to, publish: "everything" },
    { to, maxBundleBytes: 10 },
    { to, witnesses: ["http://127.0.0.1:1"] },
    { to, dryrun: true },
    { network: "testnet" },
    { network: "localnet" },
  ]) {
    await expect(l3.anchor(options), JSON.stringify(options)).rejects.toMatchObject({
      name: "MemsealError",
      kind: "input",
    });
  }
  await expect(l3.proof("f".repeat(32))).rejects.toMatchObject({ code: "entry_not_found" });
  const twice = await memseal(["l3", "--db", path, "--to", to, "--to", to]);
  expect([twice.status, existsSync(to), await l3.status()]).toEqual([2, false, []]);
});

test("tiles have C2SP's paths, are written once, and never replace another history's", async () => {
  expect([tilePath(0, 0, 256), tilePath(1, 1000, 7), tilePath("entries", 1_234_067, 256)]).toEqual([
    "tile/0/000",
    "tile/1/x001/000.p/7",
    "tile/entries/x001/x234/067",
  ]);
  const [store, folder] = [await newStore({ records: 300 }), tempDir()];
  const copy = await copyOf(store);
  await fill(store.memory, 1);
  expect(await store.l3.tiles(folder)).toMatchObject({ size: 302, written: 6 });
  expect(await store.l3.tiles(folder)).toMatchObject({ written: 0 });
  await fill(copy.memory, 2);
  await expect(copy.l3.tiles(folder)).rejects.toMatchObject({ code: "would_fork" });
  await expect((await newStore()).l3.tiles(folder)).rejects.toMatchObject({ code: "foreign_file" });
});
