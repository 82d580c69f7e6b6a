// Against a real Vault, with the least policy that the manual gives.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { inspect } from "node:util";
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { providerNamed } from "../../keys/providers/named.js";
import {
  expectEveryCall,
  failureOf,
  newEpoch,
  newId,
  REFUSED,
  saying,
  signal,
  testContract,
  UNAVAILABLE,
  unwrapped,
} from "../keys/provider-contract.js";
import { tempDir } from "../support/files.js";
import { startVault } from "../support/key-servers.js";
import { serve } from "../support/loopback.js";

let vault;
let provider;
let epoch;

function open(env = {}) {
  for (const [name, value] of Object.entries({ ...vault.env, ...env })) vi.stubEnv(name, value);
  return providerNamed(vault.uri);
}

beforeAll(async () => {
  vault = await startVault();
  return vault.stop;
});
beforeEach(async () => {
  vi.stubEnv("HOME", tempDir());
  provider = await open();
  epoch = await newEpoch(provider);
  vault.requests.length = 0;
});
afterEach(() => vault.intercept());
afterAll(() => vi.unstubAllEnvs());

const failing = (status, ...errors) => ({ status, body: { errors } });

async function expectIntact() {
  vault.intercept();
  expect(await unwrapped(await open(), epoch)).toEqual(epoch.secret);
}

describe("the contract", () => testContract(open));

test("a key cannot be exported or deleted by accident, and binds its id", async () => {
  const { data } = await vault.asRoot("GET", `transit/keys/memseal-${epoch.id}`);
  const closed = { exportable: false, allow_plaintext_backup: false, deletion_allowed: false };
  expect(data).toMatchObject({ type: "aes256-gcm96", ...closed });
  const decrypt = (id) =>
    vault.asRoot("POST", `transit/decrypt/memseal-${epoch.id}`, {
      ciphertext: String(epoch.wrapped),
      associated_data: btoa(id),
    });
  expect((await decrypt(epoch.id)).data.plaintext).toBe(epoch.secret.toString("base64"));
  await expect(decrypt(newId())).rejects.toThrow(/authentication failed/);
});

describe("the manual's policy", () => {
  test("its first line opens a store, tells a destroyed key, and does nothing else", async () => {
    const destroyed = await newEpoch(provider);
    await provider.destroy(destroyed, signal);
    const reader = await open({ VAULT_TOKEN: await vault.tokenWith(vault.policy.split("\n\n")[0]) });
    expect(await unwrapped(reader, epoch)).toEqual(epoch.secret);
    expect(await unwrapped(reader, destroyed)).toBeUndefined();
    await expect(newEpoch(reader)).rejects.toMatchObject(saying(REFUSED, /forbids POST transit\/keys\//));
    await expect(reader.destroy(epoch, signal)).rejects.toMatchObject(REFUSED);
  });

  test("without `delete`, no key is said to be destroyed", async () => {
    const keeper = await open({ VAULT_TOKEN: await vault.tokenWith(vault.policy.replace(', "delete"', "")) });
    await expect(keeper.destroy(epoch, signal)).rejects.toMatchObject(saying(REFUSED, /forbids DELETE/));
    await expectIntact();
  });

  test("it does not let a key be made exportable", async () => {
    const request = {
      method: "POST",
      headers: { "x-vault-token": vault.env.VAULT_TOKEN },
      body: '{"exportable":true}',
    };
    expect((await fetch(`${vault.url}/v1/transit/keys/memseal-${epoch.id}/config`, request)).status).toBe(403);
  });
});

describe("settings", () => {
  test("~/.vault-token is read at each call", async () => {
    const file = join(process.env.HOME, ".vault-token");
    provider = await open({ VAULT_TOKEN: "" });
    await expect(unwrapped(provider, epoch)).rejects.toMatchObject(saying(REFUSED, /Set VAULT_TOKEN/));
    writeFileSync(file, "expired");
    await expectEveryCall(provider, epoch, saying(REFUSED, /expired, or its policy/));
    writeFileSync(file, `${vault.env.VAULT_TOKEN}\n`);
    expect(await unwrapped(provider, epoch)).toEqual(epoch.secret);
  });

  test("OpenBao's variables work, and the namespace is sent", async () => {
    const bao = { BAO_ADDR: `${vault.url}/`, BAO_TOKEN: vault.env.VAULT_TOKEN, BAO_NAMESPACE: "root" };
    expect(await unwrapped(await open({ VAULT_ADDR: "", VAULT_TOKEN: "", ...bao }), epoch)).toEqual(epoch.secret);
    expect(vault.requests[0].headers).toMatchObject({ "x-vault-namespace": "root", "x-vault-request": "true" });
  });

  test.each([
    ["no address", () => ({ VAULT_ADDR: "" })],
    ["a password in the address", () => ({ VAULT_ADDR: vault.url.replace("//", "//me:hunter2@") })],
    ["two addresses", () => ({ BAO_ADDR: `${vault.url}/other` })],
    ["two tokens", () => ({ BAO_TOKEN: "hunter2" })],
    ["a token on two lines", () => ({ VAULT_TOKEN: "hunter2\nhunter2" })],
    ["a mount that climbs", () => ({ TRANSIT_SECRET_ENGINE_PATH: "transit/../sys" })],
  ])("%s is bad input, and nothing is sent or quoted", async (_, env) => {
    const error = await failureOf(open(env()).then((opened) => unwrapped(opened, epoch)));
    expect(error.code).toBe("bad_key_provider");
    expect(inspect(error)).not.toContain("hunter2");
    expect(vault.requests).toEqual([]);
  });

  test("plain http is refused unless the address is plainly loopback", async () => {
    const env = { VAULT_ADDR: `http://[::ffff:127.0.0.1]:${vault.port}` };
    await expect(open(env)).rejects.toMatchObject({ code: "insecure_endpoint" });
  });
});

describe("a key does not pass for destroyed", () => {
  const at = (mount) => open({ TRANSIT_SECRET_ENGINE_PATH: mount, VAULT_TOKEN: vault.root });

  test("where no engine is mounted", async () => {
    await expectEveryCall(await at("nowhere"), epoch, saying(REFUSED, /no transit engine at nowhere/));
  });

  test("in another transit engine, whether that is empty or has keys of the same name", async () => {
    await vault.asRoot("POST", "sys/mounts/team/other", { type: "transit" });
    const other = await at("/team/other/");
    const elsewhere = saying(REFUSED, /was not made in this engine/);
    expect((await other.list("", signal)).ids).toEqual([]);
    await expect(other.destroy({ id: epoch.id }, signal)).rejects.toMatchObject(elsewhere);
    await expect(other.destroy(epoch, signal)).rejects.toMatchObject(elsewhere);
    await newEpoch(other);
    await expect(other.destroy(epoch, signal)).rejects.toMatchObject(elsewhere);
    await expect(unwrapped(other, epoch)).rejects.toMatchObject(elsewhere);
  });

  test("in an engine of another kind, which is never sent the secret", async () => {
    await vault.asRoot("POST", "sys/mounts/plain", { type: "kv" });
    const plain = await at("plain");
    await expect(plain.destroy(epoch, signal)).rejects.toMatchObject(REFUSED);
    await expect(plain.create(newId(), epoch.secret, signal)).rejects.toMatchObject(REFUSED);
    expect(JSON.stringify(vault.requests)).not.toContain(epoch.secret.toString("base64"));
  });

  test.each([
    ["a page", "<h1>Not found</h1>"],
    ["JSON", { message: "no route" }],
  ])("behind a proxy that answers 404 with %s", async (_, body) => {
    vault.intercept(() => ({ status: 404, body }));
    await expectEveryCall(provider, epoch, REFUSED);
  });

  test("when its deletion is accepted, and it is still there", async () => {
    vault.intercept((request, pass) => (request.method === "DELETE" ? { status: 204 } : pass()));
    await expect(provider.destroy(epoch, signal)).rejects.toMatchObject(saying(UNAVAILABLE, /still has the key/));
  });

  test("when OpenBao has soft-deleted it", async () => {
    vault.intercept((request, pass) =>
      request.url.endsWith(`decrypt/memseal-${epoch.id}`) ? failing(400, "refusing to use soft-deleted key") : pass(),
    );
    await expect(unwrapped(provider, epoch)).rejects.toMatchObject(saying(REFUSED, /soft-deleted/));
  });
});

describe("trouble", () => {
  test.each([
    ["down", () => "reset", /cannot be reached/],
    ["throttling", () => failing(429, "rate limit quota exceeded"), /throttling/],
    ["behind the active node", () => failing(412, "required index state not present"), /412/],
    ["failing", () => failing(500, "internal\nerror"), /500: internal error/],
  ])("a server that is %s is tried four times, and loses nothing", async (_, answer, words) => {
    vault.intercept(answer);
    await expectEveryCall(provider, epoch, saying(UNAVAILABLE, words));
    expect(vault.requests).toHaveLength(4 * 4);
    await expectIntact();
  });

  test("every request may lose its first answer", async () => {
    let count = 0;
    vault.intercept(async (_, pass) => {
      const reply = await pass();
      return count++ % 2 === 0 ? "reset" : reply;
    });
    const made = await newEpoch(provider);
    expect(await unwrapped(provider, made)).toEqual(made.secret);
    expect(await provider.destroy(made, signal)).toBeUndefined();
    expect(await unwrapped(provider, made)).toBeUndefined();
  });

  test("a slow server is left when the signal aborts", async () => {
    const patience = new AbortController();
    vault.intercept(() => {
      if (vault.requests.length === 4) patience.abort();
      return "hang";
    });
    await expectEveryCall(provider, epoch, saying(UNAVAILABLE, /in time/), () => patience.signal);
  });

  test("a standby's redirect is not followed", async () => {
    const active = await serve(() => ({ status: 204 }));
    onTestFinished(active.stop);
    vault.intercept(({ url }) => ({ status: 307, headers: { location: active.url + url } }));
    await expectEveryCall(provider, epoch, saying(REFUSED, `redirects to ${active.url}, `));
    expect(active.requests).toEqual([]);
  });

  test("a token that is echoed stays out of the error", async () => {
    vault.intercept(({ headers }) => failing(400, `bad token ${headers["x-vault-token"]}`));
    const errors = await expectEveryCall(provider, epoch, saying(REFUSED, /bad token …/));
    expect(inspect(errors)).not.toContain(vault.env.VAULT_TOKEN);
  });

  test("the time is the server's, and is never guessed", async () => {
    const dated = (date) => vault.intercept(async (_, pass) => ({ ...(await pass()), headers: { date } }));
    dated("Tue, 04 Mar 2031 05:06:07 GMT");
    expect((await provider.list("", signal)).now).toEqual(new Date("2031-03-04T05:06:07Z"));
    dated("");
    await expect(provider.list("", signal)).rejects.toMatchObject(saying(UNAVAILABLE, /no Date header/));
  });

  test("a sealed server says so", async () => {
    const sealed = await startVault();
    onTestFinished(sealed.stop);
    await sealed.asRoot("PUT", "sys/seal");
    await expectEveryCall(await open(sealed.env), epoch, saying(UNAVAILABLE, /is sealed/));
  });
});
