// These download two models from the Hugging Face hub, once.
import { expect, test } from "vitest";
import { localEmbedder } from "../../src/search/meaning/local.js";
import { memoryOf } from "../search/support.js";
import { memseal } from "../support/commands.js";
import { tempDir } from "../support/files.js";

const EMBEDDER = "local:Xenova/all-MiniLM-L6-v2";
const RERANKER = "local:cross-encoder/ms-marco-MiniLM-L6-v2";
const TEXTS = ["My puppy chewed the sofa", "The invoice is overdue", `We fly to Lisbon ${"and on ".repeat(2000)}`];

test("a model from the hub finds by meaning, through the library and the command", async () => {
  const { memory, path } = await memoryOf(TEXTS, { embedder: EMBEDDER });
  expect(await memory.search("dog damaged furniture", { limit: 1 })).toMatchObject({
    hits: [{ text: TEXTS[0] }],
    warnings: [],
  });
  const run = await memseal(["recall", "unpaid bill", "--db", path, "--embedder", EMBEDDER, "--json"]);
  expect([run.status, run.stderr, run.json()[0].text]).toEqual([0, "", TEXTS[1]]);
});

test("a cross-encoder lifts the answer over a text that only repeats the question", async () => {
  const texts = [
    "People who live in Berlin enjoy techno",
    "About 3.7 million people live in Berlin, by the latest census",
  ];
  const { found } = await memoryOf(texts, { reranker: RERANKER });
  expect(await found("How many people live in Berlin?", { weights: { rerank: 0 } })).toEqual(texts);
  expect(await found("How many people live in Berlin?")).toEqual(texts.toReversed());
});

test("a folder with no model says what it lacks", async () => {
  const { memory } = await memoryOf(["a note"], { embedder: localEmbedder({ model: tempDir() }) });
  await expect(memory.reindex()).rejects.toMatchObject({
    code: "model_unavailable",
    message: expect.stringContaining("tokenizer.json"),
  });
});
