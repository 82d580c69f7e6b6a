// A lasting session, and memory tools, in the OpenAI Agents SDK.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Agent, Runner, Usage } from "@openai/agents-core";
import { openMemory } from "memseal";
import { MemsealSession, memoryTools } from "memseal/openai-agents";

const folder = mkdtempSync(join(tmpdir(), "memseal-"));
process.env.XDG_STATE_HOME = folder; // So that the example leaves no pin behind.
const memory = await openMemory({ path: join(folder, "memory.db"), passphrase: "for this example only" });

// Put a real model here. This one searches, and repeats what it got.
const model = {
  async getResponse({ input }) {
    const text = input.at(-1).output?.text;
    const search = { type: "function_call", callId: "1", name: "memory_search", arguments: '{"query":"parcel"}' };
    const reply = { type: "message", role: "assistant", status: "completed", content: [{ type: "output_text", text }] };
    return { usage: new Usage(), output: [text ? reply : search] };
  },
};

await memory.remember("The parcel goes to Porto.", { subject: "ines" });
const agent = new Agent({ name: "Clerk", model, tools: memoryTools(memory, { user: "ines" }) });
const session = new MemsealSession(memory, { user: "ines", sessionId: "monday" });
const { finalOutput } = await new Runner({ tracingDisabled: true }).run(agent, "Where does the parcel go?", {
  session,
});
console.log(finalOutput);
console.log(`The session has ${(await session.getItems()).length} items.`);

await memory.close();
rmSync(folder, { recursive: true });
