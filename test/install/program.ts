// Compiled and run in each install. An expected error shows that a type has not decayed to `any`.
import { type Hit, type Memory, MemsealError, openMemory } from "memseal";
import { importFile } from "memseal/migrate";
import { memoryTools } from "memseal/tools";
import { type Verdict, verify } from "memseal/verify";

export * as bridge from "memseal/bridge";
export * as notes from "memseal/notes";
export * as workflows from "memseal/workflows";

const memory: Memory = await openMemory({ path: "typed.db" });
await importFile(memory, { name: "facts.json", content: '[{"text":"Restores clocks"}]' });
await memory.remember("Allergic to walnuts", { subject: "ines" });
const hits: Hit[] = await memory.recall("walnuts", { limit: 1 });
// @ts-expect-error A hit's text is a string.
const text: number | undefined = hits[0]?.text;
// @ts-expect-error There is no such option.
const refusal: unknown = await memory.recall("walnuts", { limt: 1 }).catch((error: unknown) => error);
const answer: string = await memoryTools(memory, { user: "ines" }).call("memory_search", { query: "walnuts" });
const { ok } = await memory.verify();
await memory.l3.anchor({ to: "typed-anchors" });
const verdict: Verdict = await verify(memory.verifierKey, {
  from: "typed-anchors",
  files: [await memory.governanceReport()],
});
// @ts-expect-error A file's status is one of four words.
const status: "valid" | undefined = verdict.files?.[0]?.status;
// @ts-expect-error There is no such option.
const dropped = await verify(memory.verifierKey, { from: "typed-anchors", sinse: verdict });
console.log(text, refusal instanceof MemsealError, answer.includes("walnuts"), ok, status, dropped.status);
await memory.close();
