import { hash } from "node:crypto";
import { mkdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { partsOf } from "../../src/store/parts.js";
import { memseal } from "../support/commands.js";
import { filesUnder, tempDir } from "../support/files.js";
import { everythingReadable, tempMemory } from "../support/memory.js";
import { countOnDisk, holdRead, keysOf, tracesOf } from "./support.js";

const WORDS = {
  text: "zanzibarite",
  subject: "quetzalina",
  source: "ombudsperson",
  scope: "xylotomous",
  session: "jubjubbery",
  key: "vexillology",
  object: "marzipanned",
};

function leaks(dir, words) {
  const forms = words.flatMap((word) => [
    Buffer.from(word),
    Buffer.from(word, "utf16le"),
    Buffer.from(Buffer.from(word).toString("hex")),
    Buffer.from(hash("sha256", word)),
    hash("sha256", word, "buffer"),
  ]);
  return [...filesUnder(dir)].filter(([, bytes]) => forms.some((form) => bytes.includes(form))).map(([path]) => path);
}

test("no word of a record, nor its hash, is in the database or its WAL at any step", { tags: "slow" }, async () => {
  const { memory, context, dir } = await tempMemory();
  const words = [...Object.values(WORDS), "taggywaggy", "metamorphix", "becausewhy", "querulousness"];
  const { text, ...fields } = WORDS;
  let id;
  const steps = [
    async () => ({ id } = await memory.remember(text, { ...fields, tags: ["taggywaggy"], meta: { metamorphix: 1 } })),
    () =>
      memory.rememberMany(Array.from({ length: 5000 }, (_, n) => ({ text: `${text} ${n}`, subject: fields.subject }))),
    () => memory.recall(`${text} querulousness`),
    () => memory.correct(id, `${text} again`, { reason: "becausewhy" }),
    () => memory.verify(),
    () => memory.forgetSubject(fields.subject, { scope: fields.scope }),
  ];
  for (const step of steps) {
    await step();
    expect(leaks(dir, words)).toEqual([]);
  }
  expect(partsOf(context.store).terms.list()).not.toEqual([]);
  expect(everythingReadable(context)).toContain(text);
});

test("the commands leave no word in the store's folder, the temporary folder or a bundle", async () => {
  const dir = tempDir();
  mkdirSync(join(dir, "tmp"));
  const env = { MEMSEAL_DB: join(dir, "store/m.db"), MEMSEAL_PASSPHRASE: "a long walk", TMPDIR: join(dir, "tmp") };
  const flags = Object.entries(WORDS).flatMap(([name, word]) => (name === "text" ? word : [`--${name}`, word]));
  for (const args of [
    ["remember", ...flags],
    ["l3", "--to", join(dir, "anchors"), "--publish", "ciphertext"],
  ]) {
    expect(await memseal(args, { env })).toMatchObject({ status: 0 });
  }
  const bundle = [...filesUnder(join(dir, "anchors"))].find(([path]) => path.endsWith(".json"))[1];
  const published = JSON.parse(bundle).records.map(({ data }) => Buffer.from(data, "base64"));
  expect(published.length).toBeGreaterThan(0);
  expect(Buffer.concat(published).includes(WORDS.text)).toBe(false);
  expect(leaks(dir, Object.values(WORDS))).toEqual([]);
});

test("the store's files are private to their owner", async () => {
  const { memory, dir } = await tempMemory();
  await memory.remember("Anything");
  expect([...filesUnder(dir).keys()].map((path) => statSync(path).mode & 0o777)).toEqual([0o600, 0o600, 0o600, 0o600]);
});

test("a living party's id is in no entry, and bodies hide their exact length", async () => {
  const { memory, context } = await tempMemory();
  await memory.rememberMany(["a", "ab", "abc"].map((text) => ({ text, subject: "alice" })));
  const { sql, catalog } = partsOf(context.store);
  const party = catalog.partyId(catalog.parties()[0]);
  const log = () => sql.values("SELECT json FROM entries").filter((json) => json.includes(party));
  expect(log()).toEqual([]);
  expect(new Set(sql.values("SELECT (length(data) - 28) % 64 FROM bodies"))).toEqual(new Set([0]));
  await memory.forgetSubject("alice");
  expect(log().map((json) => JSON.parse(json).type)).toEqual(["tombstone"]);
});

const destroyedSince = (before, context) => {
  const kept = new Set(keysOf(context).map(({ key }) => key.toString("hex")));
  return before.filter(({ key }) => !kept.has(key.toString("hex")));
};

test("among 100,000 records of mixed size, no file holds a destroyed key, wrapped or not", {
  tags: "slow",
}, async () => {
  const { memory, context, dir } = await tempMemory();
  const sizes = [1, 3, 8, 20, 2, 60, 5, 1, 12, 4, 2];
  const everSeen = new Map();
  for (let batch = 0; batch < 10; batch++) {
    const records = Array.from({ length: 10_000 }, (_, offset) => {
      const n = batch * 10_000 + offset;
      return {
        text: `note ${n} ${"lorem ipsum ".repeat(n % 997 === 0 ? 900 : sizes[n % 11])}`,
        subject: `person ${n % 7}`,
      };
    });
    await memory.rememberMany(records);
    if (batch === 4 || batch === 9) {
      for (const key of keysOf(context)) everSeen.set(key.wrapped.toString("hex"), key);
      expect(await memory.forgetSubject(`person ${batch % 7}`)).toMatchObject({ purged: true });
    }
  }
  const destroyed = destroyedSince([...everSeen.values()], context);
  expect(destroyed.length).toBeGreaterThan(21_000);
  expect(tracesOf(destroyed, context, dir)).toBe(0);
  // The same search does find the keys that should be there.
  const living = keysOf(context).slice(0, 1000);
  expect(
    countOnDisk(
      dir,
      living.map(({ wrapped }) => wrapped),
    ),
  ).toBe(1000);
});

test.each(["write", "open"])(
  "a reader holds up the purge, the result says so, and the next %s finishes it",
  async (next) => {
    const { memory, context, path } = await tempMemory();
    await memory.remember("Alice keeps bees", { subject: "alice" });
    const before = keysOf(context);
    const release = await holdRead(path);
    expect(await memory.forgetSubject("alice")).toMatchObject({ purged: false, erased: [expect.any(String)] });
    expect(await memory.verify()).toMatchObject({ ok: true, purgePending: true });
    await release();
    if (next === "write") await memory.remember("Something else");
    else expect(await memseal(["identity", "--db", path])).toMatchObject({ status: 0 });
    expect((await memory.verify()).purgePending).toBe(false);
    const destroyed = destroyedSince(before, context);
    expect([destroyed.length, tracesOf(destroyed, context, join(path, ".."))]).toEqual([2, 0]);
  },
);
