// A memory block in LlamaIndex.TS.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createMemory } from "@llamaindex/core/memory";
import { openMemory } from "memseal";
import { MemsealBlock } from "memseal/llamaindex";

const folder = mkdtempSync(join(tmpdir(), "memseal-"));
process.env.XDG_STATE_HOME = folder; // So that the example leaves no pin behind.
const memory = await openMemory({ path: join(folder, "memory.db"), passphrase: "for this example only" });

await memory.remember("The parcel goes to Porto.", { subject: "ines" });

// Give this to an agent as its `memory`.
const chat = createMemory({ memoryBlocks: [new MemsealBlock(memory, { user: "ines" })] });
await chat.add({ role: "user", content: "Where does the parcel go?" });
for (const { role, content } of await chat.getLLM()) console.log(`${role}: ${content}`);

await memory.close();
rmSync(folder, { recursive: true });
