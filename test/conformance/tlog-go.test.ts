import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join, resolve } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { bundlePaths, copyOf, fill, newStore, on, sizeOf, verdictOn } from "../anchor/support.js";
import { memseal } from "../support/commands.js";
import { tempDir } from "../support/files.js";
import { localnet } from "../support/localnet.js";

// .ci/install/go-tlog.sh builds these.
const tool = (name) => resolve("node_modules/.cache/go-tools", name);
const run = (program, args, env = {}) =>
  execFileSync(program, args, { encoding: "utf8", stdio: "pipe", env: { ...process.env, ...env } }).trim();
const sumdb = (...args) => run(tool("sumdb-check"), args);

function flipByte(path, index) {
  const bytes = readFileSync(path);
  bytes[index] ^= 1;
  writeFileSync(path, bytes);
}

test("Go's sumdb accepts our tiles, proofs and checkpoints as the log grows, and rejects changed ones", async () => {
  const [{ memory, l3, key, ids }, tiles, to, file] = [
    await newStore(),
    tempDir(),
    tempDir(),
    join(tempDir(), "a.tlog-proof"),
  ];
  for (const size of [5, 255, 256, 257, 512, 700]) {
    await fill(memory, size - (await sizeOf(memory)));
    await l3.tiles(tiles);
    expect(sumdb("tiles", key, tiles)).toBe(`${size} of ${size} entries`);
    writeFileSync(file, (await l3.proof(ids[1])).proof);
    expect(JSON.parse(sumdb("proof", key, file)).id).toBe(ids[1]);
    await l3.anchor({ to, maxBundleBytes: 40_000 });
  }
  expect(sumdb("bundles", key, ...bundlePaths(to))).toBe(`${bundlePaths(to).length} checkpoints up to 700`);

  writeFileSync(file, readFileSync(file, "utf8").replace(/index \d+/, "index 9"));
  expect(() => sumdb("proof", key, file)).toThrow("invalid transparency proof");
  for (const [name, index] of [
    ["tile/entries/001", 40],
    ["tile/0/002.p/188", 0],
    ["tile/1/000.p/2", 0],
  ]) {
    flipByte(join(tiles, name), index);
    expect(() => sumdb("tiles", key, tiles)).toThrow(/does not match|inconsistent tile/);
    expect((await l3.tiles(tiles)).written).toBe(1);
  }
});

function start(program, args) {
  const child = spawn(program, args);
  onTestFinished(() => void child.kill());
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (output += text));
  return (pattern) => vi.waitUntil(() => pattern.exec(output), { timeout: 60_000 });
}

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

async function litewitness(name, logKeys) {
  const folder = tempDir();
  const [pem, socket, db] = ["key", "agent", "witness.db"].map((file) => join(folder, file));
  run("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", pem]);
  await start("ssh-agent", ["-D", "-a", socket])(/Agent pid/);
  run("ssh-add", [pem], { SSH_AUTH_SOCK: socket });
  for (const key of logKeys) {
    run(tool("witnessctl"), ["add-log", "-db", db, "-origin", key.split("+")[0]]);
    run(tool("witnessctl"), ["add-key", "-db", db, "-origin", key.split("+")[0], "-key", key]);
  }
  const [fingerprint, address] = [run("ssh-keygen", ["-l", "-f", pem]).split(" ")[1], `127.0.0.1:${await freePort()}`];
  const printed = start(tool("litewitness"), [
    "-db",
    db,
    "-name",
    name,
    "-key",
    fingerprint,
    "-ssh-agent",
    socket,
    "-listen",
    address,
  ]);
  const [, key] = await printed(/vkey="?([^\s"]+)/);
  await vi.waitFor(() => fetch(`http://${address}/`), { timeout: 60_000 });
  return { key, argument: `${key}@http://${address}` };
}

test("litewitness cosigns for us, l3-verify counts it, and a fork is refused", async () => {
  const [store, to, net] = [await newStore(), tempDir(), await localnet()];
  const [one, two] = [await litewitness("one.example/w", [store.key]), await litewitness("two.example/w", [store.key])];
  const both = ["--witness", one.key, "--witness", two.key];
  const copy = await copyOf(store);

  await fill(store.memory, 2);
  expect(await memseal(["l3", "--db", store.path, "--to", to, "--witness", one.argument])).toMatchObject({ status: 0 });
  expect(await verdictOn(to, store.key, ...both, "--quorum", "1")).toMatchObject({ exit: 0 });
  expect(await verdictOn(to, store.key, ...both)).toMatchObject({ exit: 3, codes: ["quorum_not_met"] });

  const witnesses = [one.argument, two.argument];
  expect((await store.l3.anchor({ to, witnesses })).anchors).toMatchObject([{ entries: 0 }]);
  expect(await verdictOn(to, store.key, ...both)).toMatchObject({ exit: 0 });

  await fill(store.memory, 30);
  await store.l3.anchor(on(net, { witnesses, maxBundleBytes: 8192 }));
  expect(await verdictOn(net, store.key, ...both)).toMatchObject({ exit: 0 });

  // Shorter than what the witness saw, as long, and longer.
  for (const more of [2, 30, 5]) {
    await fill(copy.memory, more);
    const elsewhere = tempDir();
    await expect(copy.l3.anchor({ to: elsewhere, witnesses })).rejects.toMatchObject({ code: "would_fork" });
    expect(bundlePaths(elsewhere)).toEqual([]);
  }
  await expect((await newStore()).l3.cosign(witnesses)).rejects.toMatchObject({ code: "witness_refused" });
  const mixedUp = `${one.key}@${two.argument.split("@")[1]}`;
  await expect(store.l3.cosign([mixedUp])).rejects.toMatchObject({ code: "witness_bad_reply" });
});
