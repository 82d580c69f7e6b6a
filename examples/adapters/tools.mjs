// Memory tools for a loop of your own around the Anthropic or OpenAI API.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { openMemory } from "memseal";
import { memoryTools } from "memseal/tools";

const folder = mkdtempSync(join(tmpdir(), "memseal-"));
process.env.XDG_STATE_HOME = folder; // So that the example leaves no pin behind.
const memory = await openMemory({ path: join(folder, "memory.db"), passphrase: "for this example only" });

await memory.remember("The parcel goes to Porto.", { subject: "ines" });
const tools = memoryTools(memory, { user: "ines" });

// Send `tools.anthropic`, `tools.openaiChat` or `tools.openaiResponses` as a request's `tools`. A reply then holds:
const use = { type: "tool_use", id: "toolu_1", name: "memory_search", input: { query: "parcel" } };
const result = { type: "tool_result", tool_use_id: use.id, content: await tools.call(use.name, use.input) };
console.log(result.content);

await memory.close();
rmSync(folder, { recursive: true });
