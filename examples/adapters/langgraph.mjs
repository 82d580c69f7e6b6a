// A LangGraph store that keeps each item's history.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { openMemory } from "memseal";
import { fenced, MemsealStore } from "memseal/langgraph";

const folder = mkdtempSync(join(tmpdir(), "memseal-"));
process.env.XDG_STATE_HOME = folder; // So that the example leaves no pin behind.
const memory = await openMemory({ path: join(folder, "memory.db"), passphrase: "for this example only" });

const store = new MemsealStore(memory, { userOf: ([, user]) => user });
await store.put(["memories", "ines"], "parcel", { note: "The parcel goes to Lisbon." });
await store.put(["memories", "ines"], "parcel", { note: "The parcel goes to Porto." });

async function recall({ messages }, { store, configurable }) {
  const items = await store.search(["memories", configurable.user], { query: messages.at(-1).text });
  return { messages: [{ role: "system", content: fenced(items) }] }; // Hand this to a model.
}
const graph = new StateGraph(MessagesAnnotation).addNode("recall", recall).addEdge(START, "recall").compile({ store });
const { messages } = await graph.invoke(
  { messages: ["Where does the parcel go?"] },
  { configurable: { user: "ines" } },
);
console.log(messages.at(-1).text);
console.log(`The item has had ${(await store.history(["memories", "ines"], "parcel")).length} values.`);

await memory.close();
rmSync(folder, { recursive: true });
