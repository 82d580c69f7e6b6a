// Memory tools in the Vercel AI SDK.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { generateText } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { openMemory } from "memseal";
import { memoryTools } from "memseal/ai-sdk";

const folder = mkdtempSync(join(tmpdir(), "memseal-"));
process.env.XDG_STATE_HOME = folder; // So that the example leaves no pin behind.
const memory = await openMemory({ path: join(folder, "memory.db"), passphrase: "for this example only" });

// Put a real model here. This one always searches.
const model = new MockLanguageModelV3({
  doGenerate: {
    content: [{ type: "tool-call", toolCallId: "1", toolName: "memory_search", input: '{"query":"parcel"}' }],
    finishReason: { unified: "tool-calls" },
    usage: { inputTokens: {}, outputTokens: {} },
    warnings: [],
  },
});

await memory.remember("The parcel goes to Porto.", { subject: "ines" });
const tools = memoryTools(memory, { user: "ines" });
const { toolResults } = await generateText({ model, tools, prompt: "Where does the parcel go?" });
console.log(toolResults[0].output);

await memory.close();
rmSync(folder, { recursive: true });
