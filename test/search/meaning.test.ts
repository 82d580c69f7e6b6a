import { createServer } from "node:http";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { endpointEmbedder } from "../../src/search/meaning/endpoint.js";
import { quantise, unitVector, VectorBlock } from "../../src/search/meaning/vector-block.js";
import { keysOf, tracesOf } from "../store/support.js";
import { memseal } from "../support/commands.js";
import { filesUnder, tempDir } from "../support/files.js";
import { tempMemory, withDatabase } from "../support/memory.js";
import { memoryOf, storedSegments, textsOf } from "./support.js";

const TOPICS = [/dog|puppy/, /car|vehicle/, /tea|drink/];
/** A toy model: one dimension for each topic, and some that tell texts apart. */
const vectorOf = (text) => [
  ...TOPICS.map((topic) => (topic.test(text) ? 1 : 0)),
  ...[1, 2, 3, 4, 5].map((n) => Math.sin(n * text.length) / 50),
];
const toy = (texts) => texts.map(vectorOf);
const TEXTS = ["my dog sleeps", "the car is blue", "tea at four"];
const vectorCount = (context) =>
  storedSegments(context, "vectors").reduce((sum, bytes) => sum + new VectorBlock(bytes).seqs.length, 0);

test("meaning finds what words miss, within the same filters, and after reopening", async () => {
  const { memory, found, path } = await memoryOf([...TEXTS, { text: "a dog", scope: "other" }], { embedder: toy });
  expect((await found("puppy"))[0]).toBe("my dog sleeps");
  expect(await found("puppy", { minRelevance: 0.5 })).toEqual(["my dog sleeps"]);
  expect(await found("puppy", { weights: { meaning: 0 } })).toEqual([]);
  await memory.remember("a new vehicle", { scope: "late" });
  await memory.close();
  const reopened = (await tempMemory({ path, embedder: toy })).memory;
  expect(textsOf(await reopened.recall("car", { scope: "late" }))).toEqual(["a new vehicle"]);
  expect(await reopened.verify()).toMatchObject({ ok: true });
});

test("a vector is sealed, and is gone once a process with no embedder forgets its record", async () => {
  const { memory, path, dir, ids } = await memoryOf(TEXTS, { embedder: toy });
  await memory.close();
  const { memory: plain, context } = await tempMemory({ path });
  const vector = Buffer.from(quantise(unitVector(vectorOf(TEXTS[0]))).buffer);
  const slot = withDatabase(path, (db) => db.prepare("SELECT slot FROM segments WHERE kind = 'vectors'").pluck().get());
  const key = keysOf(context).find((each) => each.slot === slot);
  const opensTo = () => Buffer.concat(storedSegments(context, "vectors")).includes(vector);
  const onDisk = (bytes) => [...filesUnder(dir).values()].some((file) => file.includes(bytes));
  expect([opensTo(), onDisk(vector), onDisk(key.wrapped)]).toEqual([true, false, true]);
  await plain.forget(ids[0]);
  expect([opensTo(), onDisk(vector), tracesOf([key], context, dir)]).toEqual([false, false, 0]);
  expect(vectorCount(context)).toBe(2);
  expect(await plain.verify()).toMatchObject({ ok: true });
});

test("a record forgotten while it is being embedded or reranked leaves no vector and no hit", async () => {
  const embedder = async (texts, { purpose }) => {
    if (purpose === "document") await memory.forget(ids[0]);
    return toy(texts);
  };
  const reranker = async (_, texts) => (await memory.forget(ids[1])) && texts.map(() => 1);
  const { memory, context, ids, found } = await memoryOf(TEXTS, { embedder, reranker });
  await context.meaning.settled();
  expect(vectorCount(context)).toBe(2);
  expect(await found("dog car tea")).toEqual(["tea at four"]);
});

test.each([
  ["throws", () => Promise.reject(new Error("down"))],
  ["hangs", () => new Promise(() => {})],
  ["gives too few", () => []],
  ["gives nothing", () => undefined],
  ["gives NaN", (texts) => texts.map(() => [Number.NaN])],
])("an embedder that %s loses no write, and reindex catches up", async (_, embed) => {
  const embedder = { model: "toy", embed, timeoutMs: 30 };
  const { memory, found } = await memoryOf(TEXTS, { embedder });
  expect(await memory.search("dog")).toMatchObject({
    hits: [{ text: TEXTS[0] }],
    warnings: [expect.stringContaining("words alone")],
  });
  await expect(memory.reindex()).rejects.toMatchObject({ code: "model_failed" });
  embedder.embed = toy;
  expect((await memory.search("dog")).warnings).toEqual([expect.stringContaining("reindex")]);
  expect(await memory.reindex()).toMatchObject({ embedded: 3, remaining: 0 });
  expect((await found("puppy"))[0]).toBe(TEXTS[0]);
});

test.each([
  ["dimension", { embed: (texts) => toy(texts).map((vector) => [0, ...vector]) }],
  ["model", { model: "other", embed: (texts) => toy(texts).map((vector) => vector.reverse()) }],
])("after a change of %s words find everything, and reindex replaces the vectors", async (_, change) => {
  const embedder = { model: "toy", embed: toy };
  const { memory, context, found } = await memoryOf(TEXTS, { embedder });
  await context.meaning.settled();
  Object.assign(embedder, change);
  expect(await found("dog")).toEqual([TEXTS[0]]);
  await memory.remember("a cold drink");
  const progress = [];
  expect(await memory.reindex({ limit: 2, onProgress: (step) => progress.push(step) })).toMatchObject({
    embedded: 2,
    remaining: 1,
  });
  expect(progress).toEqual([{ done: 2, total: 2 }]);
  expect(await memory.reindex()).toMatchObject({ embedded: 1, remaining: 0 });
  expect((await found("puppy"))[0]).toBe(TEXTS[0]);
  expect(vectorCount(context)).toBe(4);
});

test("damaged vectors fail verify, spare recall, and are made again by reindex", async () => {
  const first = await memoryOf(TEXTS, { embedder: toy });
  await first.memory.close();
  withDatabase(first.path, (db) => db.exec("UPDATE segments SET data = randomblob(99) WHERE kind = 'vectors'"));
  const { memory } = await tempMemory({ path: first.path, embedder: toy });
  expect((await memory.verify()).problems).toMatchObject([{ code: "index_damaged" }]);
  expect(await memory.recall("dog")).toHaveLength(1);
  expect(await memory.reindex()).toMatchObject({ rebuilt: true, embedded: 3 });
  expect(await memory.verify()).toMatchObject({ ok: true });
});

test("single writes make few blocks, and models see no secret", async () => {
  const seen = [];
  const { memory, context } = await memoryOf([], { embedder: (texts) => seen.push(...texts) && toy(texts) });
  for (let n = 0; n < 20; n++) {
    await memory.remember(`n${n} password: hunter2hunter2`);
    await memory.recall("password: hunter2hunter2");
  }
  expect([storedSegments(context, "vectors").length, vectorCount(context), seen.length]).toEqual([2, 20, 40]);
  expect(seen.join()).not.toContain("hunter2");
});

test("past the size at which vectors are estimated, the top ten is that of a full scan", { tags: "slow" }, async () => {
  let state = 1;
  const random = () => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647 - 0.4;
  };
  const vectors = Array.from({ length: 6010 }, () => unitVector(Array.from({ length: 64 }, random)));
  const embedder = (texts) => texts.map((text) => vectors[Number(text.slice(1))]);
  const texts = Array.from({ length: 6000 }, (_, n) => `n${n}`);
  const { found } = await memoryOf(texts, { embedder });
  for (let query = 6000; query < 6010; query++) {
    const cosines = texts.map((_, n) => vectors[n].reduce((sum, part, at) => sum + part * vectors[query][at], 0));
    const best = [...cosines.keys()].sort((a, b) => cosines[b] - cosines[a]).slice(0, 10);
    expect((await found(`q${query}`)).sort()).toEqual(best.map((n) => `n${n}`).sort());
  }
});

test("a reranker reorders the best hits, and its failure only warns", async () => {
  const reranker = { rerank: (_, texts) => texts.map((text) => (text.includes("kettle") ? 9 : -9)) };
  const { memory, found } = await memoryOf(["tea", "tea needs the big kettle"], { reranker });
  expect(await found("tea", { limit: 1 })).toEqual(["tea needs the big kettle"]);
  reranker.rerank = () => [1];
  expect(await memory.search("tea", { limit: 1 })).toMatchObject({
    hits: [{ text: "tea" }],
    warnings: [expect.stringContaining("reranker")],
  });
});

describe("endpoints", () => {
  async function service(answer) {
    const requests = [];
    const server = createServer(async (request, response) => {
      const body = JSON.parse(Buffer.concat(await request.toArray()).toString());
      requests.push({ path: request.url, authorization: request.headers.authorization, model: body.model });
      answer(response, toy(body.input));
    });
    await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
    onTestFinished(() => server.close().closeAllConnections());
    return { url: `http://127.0.0.1:${server.address().port}`, requests };
  }

  test("the commands embed through Ollama's API", async () => {
    const { url, requests } = await service((response, embeddings) => response.end(JSON.stringify({ embeddings })));
    const env = { MEMSEAL_DB: join(tempDir(), "m.db"), MEMSEAL_EMBEDDER_URL: url };
    await memseal(["remember", TEXTS[0]], { env });
    await memseal(["remember", TEXTS[1], "--embedder", "ollama:toy"], { env });
    expect((await memseal(["reindex", "--embedder", "ollama:toy"], { env })).stdout).toContain(
      "Embedded 1 record with ollama:toy",
    );
    const hits = await memseal(["recall", "vehicle", "--json"], { env: { ...env, MEMSEAL_EMBEDDER: "ollama:toy" } });
    expect(hits.json()[0].text).toBe(TEXTS[1]);
    expect(requests[0]).toEqual({ path: "/api/embed", model: "toy" });
  });

  test("an OpenAI-compatible reply is put in order by its indexes", async () => {
    const { url, requests } = await service((response, vectors) =>
      response.end(JSON.stringify({ data: vectors.map((embedding, index) => ({ index, embedding })).reverse() })),
    );
    const { found } = await memoryOf(TEXTS, {
      embedder: endpointEmbedder({ api: "openai", model: "toy", url: `${url}/v1/`, apiKey: "k" }),
    });
    expect((await found("puppy"))[0]).toBe(TEXTS[0]);
    expect(requests[0]).toEqual({ path: "/v1/embeddings", authorization: "Bearer k", model: "toy" });
  });

  test("a redirect is not followed", async () => {
    const { url, requests } = await service((response) => response.writeHead(307, { location: "/elsewhere" }).end());
    const { memory } = await memoryOf([], { embedder: endpointEmbedder({ api: "ollama", model: "toy", url }) });
    expect((await memory.search("dog")).warnings[0]).toContain("answered 307");
    expect(requests).toHaveLength(1);
  });

  test("plain HTTP off loopback, and a model that is badly named, are refused before anything is made", async () => {
    expect(() => endpointEmbedder({ api: "openai", model: "m", url: "http://embed.invalid" })).toThrow(/https/);
    const dir = tempDir();
    await expect(tempMemory({ path: join(dir, "m.db"), embedder: "minilm" })).rejects.toMatchObject({
      code: "invalid_input",
    });
    expect(filesUnder(dir).size).toBe(0);
  });
});

test.each(["recall", "close"])("%s waits for the vectors of earlier writes, and for no later one's", async (call) => {
  const waiting = [];
  const embed = (texts, { purpose }) =>
    purpose === "query" ? toy(texts) : new Promise((resolve) => waiting.push(() => resolve(toy(texts))));
  // The later write's model never answers, and no time limit ends the wait for it.
  const { memory } = await tempMemory({ embedder: { model: "toy", embed, timeoutMs: 3_600_000 } });
  await memory.remember("my dog sleeps");
  await expect.poll(() => waiting.length).toBe(1);
  const called = call === "recall" ? memory.recall("puppy") : memory.close();
  await new Promise(setImmediate);
  await memory.remember("the car is blue");
  waiting[0]();
  const result = await called;
  if (call === "recall") expect(textsOf(result)).toEqual(["my dog sleeps"]);
  waiting[1]?.();
});

test("close does not wait for a caller who goes on writing", async () => {
  const { memory } = await tempMemory();
  let [written, closing] = [0, undefined];
  async function writeOn() {
    while (written < 200) {
      const writing = memory.remember(`note ${written++}`);
      if (written === 5) closing = memory.close();
      await writing;
    }
  }
  await Promise.allSettled([writeOn(), new Promise(setImmediate).then(writeOn)]);
  await closing;
  expect(written).toBeGreaterThanOrEqual(5);
  expect(written).toBeLessThan(20);
});
