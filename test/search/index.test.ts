import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { commit } from "../../src/records/context.js";
import { lookup } from "../../src/records/lookups.js";
import { draftOf } from "../../src/records/write/draft.js";
import { writeRecord } from "../../src/records/write/write.js";
import { analyse } from "../../src/search/document.js";
import { Segment } from "../../src/search/segment.js";
import { termsOf } from "../../src/search/terms.js";
import { lookupKey } from "../../src/search/text-keys.js";
import { partsOf } from "../../src/store/parts.js";
import { tempMemory, withDatabase } from "../support/memory.js";
import { storedSegments, textsOf } from "./support.js";

const segmentSizes = { segment: 8, tail: 3 };
const notes = (count, from = 0) =>
  Array.from({ length: count }, (_, n) => ({ text: `note w${from + n}`, subject: `s${(from + n) % 3}` }));

async function filled(count = 30) {
  const opened = await tempMemory({ segmentSizes });
  const ids = [];
  for (const { text, ...rest } of notes(count)) ids.push((await opened.memory.remember(text, rest)).id);
  return { ...opened, ids };
}

test("joining and removing give the bytes of a fresh build", { tags: "slow" }, () => {
  const text = fc.array(fc.constantFrom("red", "green", "blue", "北京", "a-1"), { maxLength: 40 });
  fc.assert(
    fc.property(fc.array(fc.tuple(text, fc.boolean()), { maxLength: 12 }), fc.nat(12), (items, cut) => {
      const documents = items.map(([words], n) =>
        analyse({
          seq: n + 1,
          text: words.join(" "),
          scope: "s",
          session: "x",
          validFrom: -n * 1e9,
          marks: -n,
          lookups: [`n${n}`],
        }),
      );
      const whole = Segment.build(documents);
      expect(Segment.build(documents.slice(0, cut)).concat(Segment.build(documents.slice(cut))).bytes).toEqual(
        whole.bytes,
      );
      const gone = new Set(documents.filter((_, n) => items[n][1]).map(({ seq }) => seq));
      expect(whole.without(gone).bytes).toEqual(Segment.build(documents.filter(({ seq }) => !gone.has(seq))).bytes);
    }),
    { seed: 1, numRuns: 200 },
  );
});

test("the last place of a full segment keeps its postings", () => {
  const document = (seq) => analyse({ seq, text: "", scope: "s", validFrom: 0, lookups: [`n${seq}`] });
  const segment = Segment.build(Array.from({ length: 4096 }, (_, n) => document(n + 1)));
  expect(segment.seq(segment.postings(lookupKey("n4096"))[0] >> 4)).toBe(4096);
});

test("lookups find every record across many segments, before and after the filters are built", async () => {
  const { memory, context } = await tempMemory({ segmentSizes });
  await memory.rememberMany(notes(600));
  await memory.forget((await memory.recall("w77"))[0].id);
  expect(storedSegments(context).length).toBeGreaterThan(64);
  const found = (term) => context.store.read((store) => context.index.lookup(store, term));
  for (const [n, note] of notes(600).entries()) {
    expect(found(lookup.duplicates({ scope: "global", ...note })).length).toBe(n === 77 ? 0 : 1);
  }
  const subject = found(lookup.subject("s0"));
  expect(subject).toHaveLength(200);
  expect(subject).toEqual(subject.toSorted((a, b) => a - b));
});

test("single writes grow the last segment and leave a short tail", async () => {
  const { memory, context } = await filled();
  const ranges = context.store.read((store) => store.terms.list());
  expect(ranges.length).toBeLessThanOrEqual(6);
  expect(partsOf(context.store).catalog.size - ranges.at(-1).last - 1).toBeLessThan(segmentSizes.tail);
  expect(await memory.verify()).toMatchObject({ ok: true });
});

test("a forgotten record's terms leave every segment, and another open store stops finding it", async () => {
  const { memory, context, path, ids } = await filled();
  const other = await tempMemory({ path, segmentSizes });
  const holds = (word) =>
    storedSegments(context).some((bytes) => Segment.read(bytes).keys.includes(termsOf(word)[0].key));
  expect(holds("w4")).toBe(true);
  expect(await other.memory.recall("w4 w29")).toHaveLength(2);
  await memory.forget([ids[4], ids[29]]);
  expect(await other.memory.recall("w4 w29")).toEqual([]);
  await other.memory.rememberMany(notes(9, 100));
  expect([holds("w4"), holds("w29"), holds("w5")]).toEqual([false, false, true]);
  expect(await memory.verify()).toMatchObject({ ok: true });
});

test("what a rolled-back transaction indexed is dropped", async () => {
  const { memory, context } = await filled(5);
  const doomed = (writing) => {
    for (const { text } of notes(20, 100)) writeRecord(writing, draftOf(writing, { text }));
    context.index.seal(writing.store);
    context.index.corpus(writing.store);
  };
  await commit(context, doomed, true);
  await memory.rememberMany(notes(20, 200));
  expect(await memory.recall("w100")).toEqual([]);
  expect(textsOf(await memory.recall("w200"))).toEqual(["note w200"]);
  expect(await memory.verify()).toMatchObject({ ok: true });
});

test.each([
  ["ciphertext", "UPDATE segments SET data = randomblob(length(data)) WHERE kind = 'terms' AND first = 0"],
  ["range", "UPDATE segments SET last = last + 1000 WHERE kind = 'terms' AND first = 0"],
  ["owner", "UPDATE segments SET owner = 'x' WHERE kind = 'terms' AND first = 0"],
  ["slot number", "UPDATE segments SET slot = (SELECT max(slot) FROM bodies) WHERE kind = 'terms' AND first = 0"],
])("a segment with a damaged %s is reported, searched around, and rebuilt by the next write", async (_, damage) => {
  const { path } = await filled();
  withDatabase(path, (database) => database.exec(damage));
  const { memory } = await tempMemory({ path, segmentSizes });
  expect(await memory.verify()).toMatchObject({ ok: false });
  expect(textsOf(await memory.recall("w1"))).toEqual(["note w1"]);
  await memory.remember("one more");
  expect(await memory.verify()).toMatchObject({ ok: true, problems: [] });
  expect(await memory.recall("note", { limit: 50 })).toHaveLength(30);
});

test("a segment that opens but differs from its records fails verify, and reindex mends it", async () => {
  const { memory, context } = await filled();
  const { store } = context;
  await store.write((store) => store.terms.replace(store.terms.list()[0].id, Segment.build([]).bytes));
  expect((await memory.verify()).problems.map(({ code }) => code)).toEqual(["index_mismatch"]);
  expect(await memory.reindex()).toMatchObject({ rebuilt: true });
  expect(textsOf(await memory.recall("w1"))).toEqual(["note w1"]);
  expect(await memory.reindex()).toMatchObject({ rebuilt: false });
});

test("an erasure that fails between two segments hides nothing, and the next one rewrites both", async () => {
  const { memory, context, ids } = await filled();
  const segments = partsOf(context.store).terms;
  const replace = segments.replace.bind(segments);
  vi.spyOn(segments, "replace")
    .mockImplementationOnce(replace)
    .mockImplementationOnce(() => {
      throw new Error("The disk is full.");
    });
  await expect(memory.forget([ids[0], ids[15]])).rejects.toThrow("full");
  const found = textsOf(await memory.recall("w0"));
  await memory.forget([ids[0], ids[15]]);
  expect((await memory.verify()).problems).toEqual([]);
  expect(found).toEqual(["note w0"]);
});

test("the words kept to save work are dropped when another connection forgets", async () => {
  const { memory, path, ids } = await filled(3);
  await memory.recall("note");
  await (await tempMemory({ path })).memory.forget(ids[0]);
  // Both connections share this process's cache, so the word is put back as another process would still have it.
  const [kept] = termsOf("w0");
  expect(termsOf("w0")[0]).toBe(kept);
  await memory.recall("note");
  expect(termsOf("w0")[0]).not.toBe(kept);
});
