import { expect, test } from "vitest";
import { createBridge } from "../../src/migrate/bridge/index.js";
import { importFile, undoImport } from "../../src/migrate/index.js";
import { everythingReadable, tempMemory } from "../support/memory.js";
import { textsOf } from "./support.js";

/** An old system that finds its memories by a word, and counts how often it is asked. */
async function beside(options = {}) {
  const opened = await tempMemory();
  const old = {
    asked: 0,
    down: false,
    memories: [
      { id: "walnut-fact", text: "Is allergic to walnuts", subject: "Wilhelmina" },
      { id: 2, text: "Cycles to the harbour", subject: "Tomasz" },
      ...Array.from({ length: 20 }, (_, n) => ({ id: `n${n}`, text: `Locker code${n}x is spare` })),
    ],
  };
  const search = (query) => {
    old.asked++;
    if (old.down) throw new Error("The old system is down.");
    return old.memories.filter(({ text }) => text.includes(query));
  };
  const open = () => createBridge(opened.memory, { name: "legacy", search, window: 4, checkEvery: 3, ...options });
  const bridge = open();
  const ask = async (query, times = 1) => {
    for (let n = 1; n < times; n++) await bridge.recall(query);
    return bridge.recall(query);
  };
  return { ...opened, old, bridge, open, ask, mode: async () => (await bridge.status()).mode };
}

test("in shadow the old system alone answers, and only what it returned is copied, once", async () => {
  const { memory, bridge, ask } = await beside();
  await memory.remember("Grows walnuts");
  expect(await ask("walnuts", 2)).toMatchObject([{ from: "old", oldId: "walnut-fact", id: expect.any(String) }]);
  expect((await memory.list()).records).toMatchObject([
    { text: "Grows walnuts" },
    { text: "Is allergic to walnuts", subject: "Wilhelmina", origin: "external" },
  ]);
  expect(await bridge.status()).toMatchObject({ mode: "shadow", pairs: 2, coverage: 0.5, copied: 1 });
  await expect(undoImport(memory)).rejects.toMatchObject({ code: "import_not_found" });
});

test('with copy: "used", a hit is copied only when the host says that it was used', async () => {
  const { memory, bridge } = await beside({ copy: "used" });
  const hits = await bridge.recall("Locker");
  expect([hits.length, (await memory.list()).records]).toEqual([10, []]);
  await bridge.used([hits[3], hits[3]]);
  expect((await memory.list()).records).toMatchObject([{ id: hits[3].id, text: hits[3].text }]);
});

test("it moves to assist and prefer as coverage allows, and back when coverage falls", async () => {
  const { memory, old, ask, mode, open } = await beside();
  for (let n = 0; n < 6; n++) await ask(`code${n}x`);
  expect(await mode()).toBe("shadow");
  await ask("code1x", 3);
  expect(await mode()).toBe("assist");

  await memory.remember("The harbour freezes in January");
  expect((await ask("harbour")).map(({ from }) => from)).toEqual(["old", "memseal"]);
  await ask("code1x", 4);
  expect(await mode()).toBe("prefer");
  expect((await open().status()).mode).toBe("prefer");

  old.asked = 0;
  expect(await ask("code1x", 6)).toMatchObject([{ from: "memseal" }]);
  expect(old.asked).toBe(2);
  for (const n of [10, 11]) expect(await ask(`code${n}x`)).toMatchObject([{ from: "old" }]);
  expect(await mode()).toBe("assist");
  for (const n of [12, 13, 14, 15]) await ask(`code${n}x`);
  expect(await mode()).toBe("shadow");
});

test("a mode that is set holds, across restarts, until it is released", async () => {
  const { bridge, ask, mode, open, memory } = await beside();
  await bridge.setMode("shadow");
  await ask("walnuts", 8);
  expect(await open().status()).toMatchObject({ mode: "shadow", pinned: true });
  await bridge.setMode("auto");
  await ask("walnuts", 4);
  expect(await mode()).toBe("assist");
  await bridge.setMode("shadow");
  expect(await mode()).toBe("shadow");
  await memory
    .as({ agent: "bot", collections: ["bridge"] })
    .remember("x", { collection: "bridge", session: "legacy", meta: { mode: "prefer", pinned: true, step: 99 } });
  expect(await mode()).toBe("shadow");
});

test.each(["shadow", "assist", "prefer"])(
  "in %s, what was forgotten is neither returned nor copied again",
  async (mode) => {
    const { memory, context, bridge, ask, open, old } = await beside();
    await ask("walnuts");
    await memory.forgetSubject("Wilhelmina");
    await bridge.setMode(mode);
    old.memories[0].text = "Is very allergic to walnuts";
    expect(await open().recall("walnuts")).toEqual([]);
    expect(everythingReadable(context)).not.toMatch(/walnut|wilhelmina/i);
    expect(await memory.verify()).toMatchObject({ ok: true });
  },
);

test("a correction made here outranks the old system, and a change made there becomes a new version", async () => {
  const { memory, bridge, ask, old } = await beside();
  await bridge.setMode("assist");
  const [{ id }] = await ask("walnuts");
  await memory.correct(id, "Is allergic to pecans, not walnuts");
  expect(textsOf(await ask("walnuts"))).toEqual(["Is allergic to pecans, not walnuts"]);

  const [first] = await ask("harbour");
  old.memories[1].text = "Walks to the harbour";
  expect(textsOf(await ask("harbour"))).toEqual(["Walks to the harbour"]);
  expect(await ask("harbour")).toMatchObject([{ from: "memseal", text: "Walks to the harbour" }]);
  expect(await memory.get(first.id)).toMatchObject({ status: "superseded" });
});

test("a failing old system fails a shadow answer only, and a hit that cannot be copied is still returned", async () => {
  const { bridge, ask, old } = await beside();
  old.memories.push({ id: "bad", text: "Undated walnuts", validFrom: "last spring" });
  expect(await ask("walnuts")).toHaveLength(2);
  old.down = true;
  await expect(ask("walnuts")).rejects.toThrow("down");
  await bridge.setMode("assist");
  expect(await ask("walnuts")).toMatchObject([{ from: "memseal" }]);
  expect(await bridge.status()).toMatchObject({ copied: 1, uncopied: 1, oldFailures: 2 });
});

test.each(["shadow", "assist"].flatMap((mode) => ["returned", "used"].map((copy) => [mode, copy])))(
  "in %s, copying what is %s, a memory that only matched a record is withheld once that is forgotten",
  async (mode, copy) => {
    const { memory, context, bridge, ask, open } = await beside({ copy });
    await bridge.setMode(mode);
    const { id } = await memory.remember("Is allergic to walnuts", { subject: "Wilhelmina" });
    expect(await ask("walnuts", 2)).toMatchObject([{ id }]);
    await memory.forgetSubject("Wilhelmina");
    expect(await open().recall("walnuts")).toEqual([]);
    expect(everythingReadable(context)).not.toMatch(/walnut|wilhelmina/i);
    expect(await memory.verify()).toMatchObject({ ok: true });
  },
);

test("a matched record is not replaced by the old system, and undoing its import withholds nothing", async () => {
  const { memory, ask, old } = await beside();
  await importFile(memory, { content: '{"text":"Is allergic to walnuts","subject":"Wilhelmina"}' });
  const { id } = await memory.remember("Cycles to the harbour", { subject: "Tomasz" });
  for (const word of ["walnuts", "harbour"]) await ask(word);
  await undoImport(memory);
  expect(textsOf(await ask("walnuts"))).toEqual(["Is allergic to walnuts"]);
  old.memories[1].text = "Walks to the harbour";
  expect(textsOf(await ask("harbour"))).toEqual(["Walks to the harbour"]);
  expect(await memory.get(id)).toMatchObject({ status: "active" });
});

test.each([
  ["unbound", "bound"],
  ["bound", "unbound"],
])("what was copied by a bridge that was %s, and forgotten, is withheld by one that is %s", async (first, second) => {
  const { memory, context } = await tempMemory();
  const options = { name: "legacy", search: () => [{ id: 1, text: "Is allergic to walnuts", subject: "ines" }] };
  const bridges = {
    unbound: createBridge(memory, options),
    bound: createBridge(memory.as({ scope: "work" }), options),
  };
  expect(await bridges[first].recall("walnuts", { scope: "work" })).toHaveLength(1);
  await memory.forgetSubject("ines");
  expect(await bridges[second].recall("walnuts", { scope: "work" })).toEqual([]);
  expect(everythingReadable(context)).not.toMatch(/walnut/);
  expect(await createBridge(memory.as({ scope: "home" }), options).recall("walnuts")).toHaveLength(1);
});

test.each(["shadow", "assist", "prefer"])(
  "in %s, an old hit about another subject is neither returned nor copied",
  async (mode) => {
    const { memory, bridge, old } = await beside();
    await bridge.setMode(mode);
    old.memories.push({ id: 3, text: "Sells walnuts", subject: "Tomasz" }, { id: 4, text: "Shells walnuts" });
    const theirs = ["Is allergic to walnuts", "Shells walnuts"];
    expect(textsOf(await bridge.recall("walnuts", { subject: "Wilhelmina" }))).toEqual(theirs);
    expect((await memory.list()).records).toMatchObject(theirs.map((text) => ({ text, subject: "Wilhelmina" })));
  },
);
