// @module-tag slow
import { cpSync, mkdirSync, readdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { openMemory } from "../../src/memory/open.js";
import { launch, startServer } from "../doors/support.js";
import { expectSnapshotShut, forgetAfterSnapshot, userWith } from "../shutting/by-command.js";
import { builtFile, runNode } from "../support/commands.js";
import { tempDir } from "../support/files.js";

const underFolder = () => userWith({ MEMSEAL_KEY_PROVIDER: "file:keys" });
const epochsIn = (dir) => readdirSync(join(dir, "keys")).filter((name) => name.endsWith(".key"));

/** A store with one record, made without the cost of a command, and left open. */
async function seeded({ dir, env }) {
  const keyProvider = env.MEMSEAL_KEY_PROVIDER && `file:${join(dir, "keys")}`;
  const memory = await openMemory({ path: join(dir, env.MEMSEAL_DB), keyProvider, onNotice() {} });
  await memory.remember("Bob plays the oboe", { subject: "bob" });
  return memory;
}

/** A folder's clock is the machine's. */
function passDays({ dir, env }, days) {
  const now = `Real.now() + ${days * 86_400_000}`;
  writeFileSync(
    join(dir, "later.cjs"),
    `const Real = Date;
    globalThis.Date = new Proxy(Real, {
      construct: (_, given) => new Real(...(given.length > 0 ? given : [${now}])),
      get: (_, name) => (name === "now" ? () => ${now} : Real[name]),
    });`,
  );
  env.NODE_OPTIONS = "--require ./later.cjs";
}

test("a snapshot opens for its days after an erasure, and then `shred` shuts it", async () => {
  const user = underFolder();
  await forgetAfterSnapshot(user);
  expect(await user.does("key-status")).toMatch(
    /^Keyring: in the database, under a key provider\n.* retired .* in use\nNot yet shut in earlier copies/s,
  );
  passDays(user, 8);
  expect(await user.does("shred")).toMatch(/Destroyed 1 epoch\..*Every erasure so far is purged/s);
  await expectSnapshotShut(user);
  expect(await user.does("doctor")).toContain("No key in use opens what was erased");
});

test("backups and shares are made only when the need of the provider is confirmed, and a recovery needs it", async () => {
  const user = underFolder();
  await (await seeded(user)).close();
  expect(await user.isRefused("legacy split --shares 3 --threshold 2")).toMatch(
    /Heirs will need the key provider.* --yes/,
  );
  expect(await user.isRefused("backup safe --keys-to part.keys")).toMatch(/only with the key provider.* --yes/);
  expect(readdirSync(user.dir).sort()).toEqual(["data", "keys"]);
  expect((await user.run("legacy split --shares 3 --threshold 2 --yes")).stderr).toContain(
    "They open nothing without the key provider",
  );
  await user.does("backup safe --keys-to part.keys --yes");

  Object.assign(user.env, { MEMSEAL_DB: "new/memory.db", MEMSEAL_KEY_PROVIDER: "" });
  const recover = "recover safe --keys part.keys";
  expect(await user.isRefused(recover)).toContain("--key-provider URI or MEMSEAL_KEY_PROVIDER");
  expect(await user.does(`${recover} --key-provider file:keys`)).toMatch(/1 record.*\nKeyring: in the database/);
});

test("a store moves to a provider and back, and is purged once the provider that it left is shredded", async () => {
  const user = userWith({});
  await (await seeded(user)).close();
  expect(await user.isRefused("shred")).toContain("--new-key-provider");
  expect(await user.does("rekey --new-key-provider file:keys")).toContain("MEMSEAL_KEY_PROVIDER");
  user.copy("snapshot.db");

  user.env.MEMSEAL_NEW_PASSPHRASE = "eight ferrets in a coat";
  expect(await user.isRefused("protect-keys --key-provider file:keys", 2)).toContain("protected already");
  expect(await user.does("rekey --key-provider file:keys")).toContain("`memseal shred --former-provider URI`");
  user.env.MEMSEAL_PASSPHRASE = user.env.MEMSEAL_NEW_PASSPHRASE;
  expect(await user.does("forget --subject bob --yes")).toContain("Not purged yet");
  expect(await user.does("shred --former-provider file:keys --keep-days 0")).toMatch(/^Destroyed 1 .* is purged/s);
  expect(epochsIn(user.dir)).toEqual([]);
});

test("a clone destroys nothing until it is said to be the only copy", async () => {
  const user = underFolder();
  await (await seeded(user)).close();
  user.copy("clone.db");
  const epochs = epochsIn(user.dir);
  const shred = "--db clone.db shred --keep-days 0";
  expect(await user.isRefused(shred)).toMatch(/its original may still need them.* --adopt moved/);
  expect(await user.isRefused(`${shred} --adopt moved`)).toContain("--yes");
  expect(await user.isRefused(`${shred} --adopt moved --yes`)).toContain("The store is still at");
  expect(epochsIn(user.dir)).toEqual(epochs);
  rmSync(join(user.dir, "data"), { recursive: true });
  expect(await user.does(`${shred} --adopt moved --yes`)).toContain("Destroyed 1 epoch");
});

test("`doctor` warns of a provider that is the store's own folder", async () => {
  const user = userWith({ MEMSEAL_DB: "keys/memory.db", MEMSEAL_KEY_PROVIDER: "file:keys" });
  await (await seeded(user)).close();
  expect((await user.run("doctor")).stdout).toMatch(/WARNING .* takes the keys along/);
});

test("servers follow a shred, and show an agent no path when the folder is away", async () => {
  const user = underFolder();
  const [folder, owner] = [join(user.dir, "keys"), await seeded(user)];
  const { mcpServers } = JSON.parse(await user.does("mcp --print-config"));
  const mcp = await launch({ ...mcpServers.memseal, cwd: tempDir(), stderr: "ignore" });
  const env = { MEMSEAL_DB: join(user.dir, user.env.MEMSEAL_DB), MEMSEAL_KEY_PROVIDER: `file:${folder}` };
  const { url, token } = await startServer(["api", "--role", "agent"], env);
  async function answers() {
    const [headers, body] = [{ authorization: `Bearer ${token}` }, JSON.stringify({ query: "oboe" })];
    const reply = await fetch(`${url}/v1/recall`, { method: "POST", headers, body });
    return [await reply.text(), JSON.stringify(await mcp.call("memory_search", { query: "oboe" }))];
  }
  for (const answer of await answers()) expect(answer).toContain("Bob plays the oboe");

  await owner.keys.shred({ keepDays: 0 });
  await owner.close();
  renameSync(folder, `${folder}-away`);
  expect(await user.isRefused("list", 3)).toContain(`${folder} does not exist. Is its disk mounted?`);
  for (const answer of await answers()) {
    expect(answer).toMatch(/key_provider_unavailable.*The owner has to see to the key provider/);
    expect(answer).not.toContain(user.dir);
  }
  renameSync(`${folder}-away`, folder);
  for (const answer of await answers()) expect(answer).toContain("Bob plays the oboe");
});

test("printed settings carry Vault's address, and name the token that they leave out", async () => {
  const vault = { VAULT_ADDR: "https://vault.example.com", VAULT_TOKEN: "a-token", BAO_ADDR: "", BAO_TOKEN: "" };
  const { stdout, stderr, json } = await userWith(vault).run("mcp --print-config --key-provider hashivault://memseal");
  const { args, env } = json().mcpServers.memseal;
  expect([args.slice(4), env.VAULT_ADDR]).toEqual([["--key-provider", "hashivault://memseal"], vault.VAULT_ADDR]);
  expect(stderr).toContain("these settings lack VAULT_TOKEN");
  expect(stdout + stderr).not.toContain(vault.VAULT_TOKEN);
});

test("without the AWS SDK, the refusal says what to install", async () => {
  const dir = tempDir();
  cpSync(builtFile(""), join(dir, "dist"), { recursive: true });
  writeFileSync(join(dir, "package.json"), '{ "type": "module" }');
  for (const name of Object.keys(manifest.dependencies)) {
    mkdirSync(dirname(join(dir, "node_modules", name)), { recursive: true });
    symlinkSync(resolve("node_modules", name), join(dir, "node_modules", name), "junction");
  }
  const line = "dist/memseal.js list --db memory.db --key-provider awskms://127.0.0.1:1/alias/memseal";
  const { status, stderr } = await runNode(line.split(" "), { cwd: dir });
  expect([status, stderr]).toEqual([2, expect.stringMatching(/^memseal: .* npm install "@aws-sdk\/client-kms@.*"\n$/)]);
});
