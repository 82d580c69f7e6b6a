import { copyFileSync, existsSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { OPERATIONS } from "../../src/doors/table.js";
import { apiRoutes } from "../../src/http/api.js";
import { newToken } from "../../src/http/bearer.js";
import { listen } from "../../src/http/site.js";
import { workflows } from "../../src/workflows/index.js";
import { memseal } from "../support/commands.js";
import { tempDir } from "../support/files.js";
import { tempMemory } from "../support/memory.js";
import { newStorePath, startServer, statusWith } from "./support.js";

function caller({ url, token }) {
  const send = (path, init = {}) =>
    fetch(url + path, { ...init, headers: { authorization: `Bearer ${token}`, ...init.headers } });
  async function post(name, input = {}) {
    const response = await send(`/v1/${name}`, {
      method: "POST",
      body: typeof input === "string" ? input : JSON.stringify(input),
    });
    return { status: response.status, body: await response.json() };
  }
  return { url, token, send, post };
}

async function serve(address = {}) {
  const { memory } = await tempMemory();
  const token = newToken();
  const listener = await listen(apiRoutes(memory, [{ token, role: "owner" }]), {
    host: "127.0.0.1",
    port: 0,
    ...address,
  });
  onTestFinished(() => listener.close());
  return { memory, ...caller({ url: listener.url, token }) };
}

const failure = (status, code) => ({ status, body: { error: { code } } });

test("fields travel in snake_case, and the user's own keys as they were", async () => {
  const { post, send } = await serve();
  const meta = { camelCase: { snake_case: null, innerName: 1 } };
  const { body: written } = await post("remember", { text: "A note", valid_from: "2020-01-02", subject: null, meta });
  const { body: record } = await post("get", { id: written.id });
  expect(record).toMatchObject({ valid_from: "2020-01-02T00:00:00.000Z", derived_from: [] });
  expect(record.meta).toEqual(meta);
  const many = await post("remember_many", { records: [{ text: "Follows", derived_from: [written.id] }] });
  expect((await post("get", { id: many.body[0].id })).body.derived_from).toEqual([written.id]);

  const fenced = await send("/v1/list", { method: "POST", headers: { accept: "text/plain" } });
  expect(await fenced.text()).toMatch(/\n<<<MEMORY (\w{32})>>>\n.*A note.*\n<<<END MEMORY \1>>>$/);
});

test("a job's payload and result keep the user's own keys", async () => {
  const { post, memory } = await serve();
  const payload = { userId: 1, user_id: 2, inner: [{ fileName: "a" }] };
  const { jobs } = workflows(memory);
  await jobs.enqueue("copy", payload);
  await jobs.run({ copy: async () => ({ rowsCopied: 3 }) });
  const [job] = (await post("list_jobs")).body;
  expect([job.max_attempts, job.payload, job.result]).toEqual([3, payload, { rowsCopied: 3 }]);
});

test("lists come in pages", async () => {
  const { post } = await serve();
  await post("remember_many", { records: Array.from({ length: 130 }, (_, n) => ({ text: `Note ${n}` })) });
  const { body: first } = await post("list");
  const { body: second } = await post("list", { cursor: first.next });
  expect([first.records.length, second.records[0].text, second.next]).toEqual([100, "Note 100", undefined]);
});

test("each kind of bad request gets its status and code, and stores nothing", async () => {
  const { post, send, memory } = await serve();
  expect(await post("remember", "{")).toMatchObject(failure(400, "invalid_json"));
  for (const body of ["[]", "null", '{"text":""}', '{"text":"a","colour":"red"}', '{"text":"\\ud800"}']) {
    expect(await post("remember", body), body).toMatchObject(failure(400, "invalid_input"));
  }
  const deep = `{"text":"a","meta":{"a":${"[".repeat(100_000)}${"]".repeat(100_000)}}}`;
  expect(await post("remember", deep)).toMatchObject(failure(400, "invalid_input"));
  expect((await post("remember", { text: "a", valid_from: "x" })).body.error.message).toMatch(/^valid_from: /);
  expect(await post("get", { id: "nope" })).toMatchObject(failure(404, "record_not_found"));
  expect(await post("constructor")).toMatchObject(failure(404, "no_such_operation"));
  expect((await send("/v1/list")).status).toBe(405);
  expect(
    (await send("/v1/remember", { method: "POST", body: Buffer.from('{"text":"caf\xe9"}', "latin1") })).status,
  ).toBe(400);
  expect((await memory.stats()).records).toBe(0);
});

test("a body may be 10 MB and no more, however it is sent", async () => {
  const { post, send } = await serve();
  const body = (bytes) => '{"text":"Padded"}'.padEnd(bytes);
  expect((await post("remember", body(10_000_000))).status).toBe(200);
  expect(await post("remember", body(10_000_001))).toMatchObject(failure(413, "too_large"));
  const streamed = (bytes) =>
    send("/v1/remember", { method: "POST", body: new Blob([body(bytes)]).stream(), duplex: "half" });
  expect((await streamed(100)).status).toBe(200);
  expect((await streamed(10_000_001)).status).toBe(413);
});

test("a caller needs the token, a known host name and no foreign origin", async () => {
  const { url, token } = await serve({ allowHosts: ["Memory.Example"] });
  const authorization = `Bearer ${token}`;
  const statusOf = (headers) => statusWith(`${url}/v1`, { authorization, ...headers });
  for (const wrong of ["", "Bearer ", token, `Bearer ${token}x`, `Bearer ${token.slice(0, -1)}`, `Basic ${token}`]) {
    expect(await statusOf({ authorization: wrong })).toBe(401);
  }
  for (const host of ["rebound.example", "localhost.rebound.example", "127.0.0.1.example"]) {
    expect(await statusOf({ host })).toBe(403);
  }
  for (const origin of ["https://page.example", "null", "http://127.0.0.1:1"])
    expect(await statusOf({ origin })).toBe(403);
  for (const headers of [{}, { origin: url }, { host: "localhost:80" }, { host: "memory.example" }]) {
    expect(await statusOf(headers)).toBe(200);
  }
  const health = await fetch(`${url}/health`);
  expect([await health.json(), health.headers.get("cache-control")]).toEqual([{ ok: true }, "no-store"]);
});

test("the OpenAPI document describes every operation", async () => {
  const { paths } = await (await fetch(`${(await serve()).url}/openapi.json`)).json();
  expect(new Set(OPERATIONS.map(({ name }) => name)).size).toBe(OPERATIONS.length);
  for (const { name } of OPERATIONS) expect(paths[`/v1/${name}`].post.operationId).toBe(name);
  const { schema } = paths["/v1/remember"].post.requestBody.content["application/json"];
  expect(schema).toMatchObject({ required: ["text"], properties: { valid_from: { type: "string" } } });
});

test("`api` makes a token, listens on loopback, refuses a taken port and stops cleanly", async () => {
  const db = ["--db", newStorePath()];
  const server = await startServer(["api", ...db]);
  expect(server).toMatchObject({ url: expect.stringMatching(/^http:\/\/127\.0\.0\.1:/), role: "owner" });
  expect((await caller(server).post("remember", { text: "Over HTTP" })).status).toBe(200);
  const second = await memseal(["api", "--json", "--port", new URL(server.url).port, ...db]);
  expect([second.status, second.json().error.code]).toEqual([1, "cannot_listen"]);
  expect(await server.stop()).toBe(0);
  expect((await memseal(["list", ...db])).stdout).toContain("Over HTTP");
});

test("a token file gives each token its role and scope, and no token is printed", async () => {
  const [file, agent, auditor] = [join(tempDir(), "tokens.json"), newToken(), newToken()];
  const grants = [
    { token: agent, role: "agent", agent: "scout" },
    { token: auditor, role: "auditor" },
  ];
  writeFileSync(file, `\ufeff${JSON.stringify(grants, null, 2).replaceAll("\n", "\r\n")}`);
  const { url, token } = await startServer(["api", "--db", newStorePath(), "--token-file", file]);
  expect(token).toBeUndefined();
  const whoIs = async (token) => (await caller({ url, token }).send("/v1")).json();
  expect(await whoIs(agent)).toMatchObject({ role: "agent", agent: "scout", scope: "global" });
  expect((await whoIs(auditor)).operations).toContain("verify");
  expect((await whoIs(auditor)).operations).not.toContain("list");
});

test.each([
  ["is not JSON", '[{"token":"zqsecretzqsecret0",]'],
  ["role", '[{"token":"zqsecretzqsecret0","role":"root"}]'],
  ["scopes", '[{"token":"zqsecretzqsecret0","role":"agent","scopes":["a"]}]'],
  ["16 to 512", '[{"token":"zqsecret","role":"owner"}]'],
  ["twice", '[{"token":"zqsecretzqsecret0","role":"owner"},{"token":"zqsecretzqsecret0","role":"agent"}]'],
])("a bad token file is refused with the cause (%s), unquoted, before a store is made", async (cause, text) => {
  const [file, path] = [join(tempDir(), "tokens.json"), newStorePath()];
  writeFileSync(file, text);
  const { status, stderr } = await memseal(["api", "--db", path, "--port", "0", "--token-file", file]);
  expect([status, existsSync(path), stderr.includes("zqsecret")]).toEqual([2, false, false]);
  expect(stderr).toContain(cause);
});

test("only the owner of the whole store is told where its files lie", async () => {
  const original = await tempMemory();
  await original.memory.close();
  const path = join(original.dir, "copy.db");
  copyFileSync(original.path, path);
  const { memory } = await tempMemory({ path, keyring: `${original.path}.key` });
  async function ask(grant, name, input = {}) {
    const token = newToken();
    const init = { method: "POST", headers: { authorization: `Bearer ${token}` }, body: JSON.stringify(input) };
    return (await apiRoutes(memory, [{ ...grant, token }]).request(`/v1/${name}`, init)).text();
  }
  const folder = basename(original.dir);
  expect(await ask({ role: "owner" }, "remember", { text: "Hello" })).toContain(folder);
  for (const grant of [{ role: "agent" }, { role: "owner", scope: "shop" }]) {
    const refusal = await ask(grant, "remember", { text: "Hello" });
    expect(JSON.parse(refusal).error.code).toBe("store_elsewhere");
    expect(refusal).not.toContain(folder);
  }
  const status = await ask({ role: "auditor" }, "key_status");
  expect(JSON.parse(status).protected).toBe(false);
  expect(status).not.toContain(folder);
  expect(JSON.parse(await ask({ role: "auditor" }, "doctor")).error.code).toBe("forbidden");
});
