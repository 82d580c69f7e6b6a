// A memory service in Google's Agent Development Kit: one session is remembered in the next.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { BaseLlm, InMemorySessionService, LlmAgent, PRELOAD_MEMORY, Runner } from "@google/adk";
import { openMemory } from "memseal";
import { MemsealMemoryService } from "memseal/google-adk";

const folder = mkdtempSync(join(tmpdir(), "memseal-"));
process.env.XDG_STATE_HOME = folder; // So that the example leaves no pin behind.
const memory = await openMemory({ path: join(folder, "memory.db"), passphrase: "for this example only" });

// Put a real model here. This one repeats its instructions.
class Parrot extends BaseLlm {
  async *generateContentAsync({ config }) {
    yield { content: { role: "model", parts: [{ text: config.systemInstruction }] } };
  }
}

const [sessionService, memoryService] = [new InMemorySessionService(), new MemsealMemoryService(memory)];
const agent = new LlmAgent({ name: "clerk", model: new Parrot({ model: "parrot" }), tools: [PRELOAD_MEMORY] });
const runner = new Runner({ appName: "post", agent, sessionService, memoryService });

for (const text of ["The parcel goes to Porto.", "Where does the parcel go?"]) {
  const { id } = await sessionService.createSession({ appName: "post", userId: "ines" });
  const where = { appName: "post", userId: "ines", sessionId: id };
  for await (const { content } of runner.runAsync({ ...where, newMessage: { role: "user", parts: [{ text }] } })) {
    console.log(content.parts[0].text);
  }
  await memoryService.addSessionToMemory(await sessionService.getSession(where));
}

await memory.close();
rmSync(folder, { recursive: true });
