// A released store opens whole, and can be written on.
import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { MemsealStore } from "../../src/adapters/langgraph/index.js";
import { MemsealBlock } from "../../src/adapters/llamaindex.js";
import { MemsealSession } from "../../src/adapters/openai-agents.js";
import { createBridge } from "../../src/migrate/bridge/index.js";
import { importFile } from "../../src/migrate/index.js";
import { documentsOf } from "../../src/records/lookups.js";
import { SealedIndex } from "../../src/search/sealed-index.js";
import { workflows } from "../../src/workflows/index.js";
import { everythingReadable } from "../support/memory.js";
import { copyOf, expectAnswers, SETS } from "./support.js";

describe.each(SETS)("the store of %s", (set) => {
  test("gives every record and every answer that it gave, and verifies", async () => {
    const { expected, open, file } = copyOf(set);
    const { memory } = await open();
    await expectAnswers(memory, expected);
    expect(await workflows(memory).act(expected.binding, () => "done")).toBe("done");
    expect((await memory.verify({ since: readFileSync(file("early.checkpoint"), "utf8") })).problems).toEqual([]);
  });

  test("recalls from its stored segments and vectors, and builds neither again", async () => {
    const { expected, open } = copyOf(set);
    const { model, query, vector, finds } = expected.meaning;
    const embedded = [];
    const embed = (texts, { purpose }) => embedded.push(purpose) && texts.map(() => vector);
    // An upgrade makes the terms afresh, and would keep so few entries in the tail.
    const { memory, context } = await open({ embedder: { model, embed }, segmentSizes: { tail: 32 } });
    const { store } = context;

    const analysedFrom = [];
    const index = new SealedIndex((store, from, to) => analysedFrom.push(from) && documentsOf(store, from, to));
    const { last } = store.read((store) => index.corpus(store) && store.terms.list().at(-1));
    expect(analysedFrom).toEqual([last + 1]);
    for (const [words, id] of Object.entries(expected.recalls)) {
      expect(store.read((store) => store.catalog.seqOf(id))).toBeLessThan(last);
      expect((await memory.recall(words, { weights: { meaning: 0 } }))[0].id, words).toBe(id);
    }
    const { hits, warnings } = await memory.search(query);
    expect([hits[0].id, warnings]).toEqual([finds, []]);
    expect(new Set(embedded)).toEqual(new Set(["query"]));
  });

  test("knows what was imported, bridged and handed over before, and writes none of it again", async () => {
    const { expected, open, file } = copyOf(set);
    const { memory } = await open();
    const checkpoint = await memory.checkpoint();
    expect(await importFile(memory, file("imported.jsonl"))).toMatchObject({ imported: 0, alreadyImported: 2 });

    const { name, hits, mode, copy } = expected.bridge;
    const bridge = createBridge(memory, { name, search: () => hits });
    expect(await bridge.status()).toMatchObject({ mode, pinned: true });
    expect((await bridge.recall(hits[0].text))[0].id).toBe(copy);

    const { session, item, block } = expected.adapters;
    expect(await new MemsealSession(memory, session.options).getItems()).toEqual(session.items);
    const graph = new MemsealStore(memory, { userOf: ([, user]) => user });
    expect(await graph.get(item.namespace, item.key)).toMatchObject(item);
    expect(await graph.listNamespaces()).toEqual([item.namespace]);
    await new MemsealBlock(memory, block.options).put(block.turns);
    expect(await memory.checkpoint()).toBe(checkpoint);
  });

  test("takes new versions, decisions, erasures and keys, and then still verifies", { tags: "slow" }, async () => {
    const { expected, open, options } = copyOf(set);
    const { memory, context } = await open();
    const { plain, city, held, onHold } = expected.ids;
    const since = await memory.checkpoint();
    const [{ text, subject }, { key }] = [await memory.get(plain), await memory.get(city)];
    options.clock.advanceDays(1);

    expect(await memory.remember("Moved on", { subject, key, object: "elsewhere" })).toMatchObject({
      supersedes: city,
    });
    await memory.review.approve(held);
    await expect(memory.forget(onHold)).rejects.toMatchObject({ code: "legal_hold" });
    expect(await workflows(memory).jobs.run({ deliver: () => true })).toMatchObject([{ status: "done" }]);
    expect(everythingReadable(context)).toContain(text);
    expect(await memory.forgetSubject(subject)).toMatchObject({
      erased: expect.arrayContaining([plain]),
      purged: true,
    });
    expect(everythingReadable(context)).not.toContain(text);
    expect(await memory.recall(text, { subject })).toEqual([]);
    await memory.keys.rotate();
    await memory.close();

    const { memory: reopened } = await open();
    expect((await reopened.verify({ since })).problems).toEqual([]);
    expect((await reopened.governanceReport()).verdict).toEqual({ ok: true, problems: [] });
  });
});
