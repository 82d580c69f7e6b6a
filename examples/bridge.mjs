// Lets memseal take over from another system as it learns to give the same answers.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { openMemory } from "memseal";
import { createBridge } from "memseal/bridge";

const folder = mkdtempSync(join(tmpdir(), "memseal-"));
process.env.XDG_STATE_HOME = folder; // So that the example leaves no pin behind.
const memory = await openMemory({ path: join(folder, "memory.db"), passphrase: "for this example only" });

const oldSystem = [{ id: "1", text: "Is allergic to walnuts", subject: "ines" }];
const bridge = createBridge(memory, {
  name: "old-system",
  search: (query) => oldSystem.filter(({ text }) => text.includes(query)),
  window: 3,
});

for (let turn = 0; turn < 7; turn++) {
  const { mode } = await bridge.status();
  const [hit] = await bridge.recall("walnuts");
  console.log(`${mode}: answered by ${hit.from}`);
}

await bridge.setMode("shadow");
console.log(`Back in ${(await bridge.status()).mode}.`);
await memory.close();
rmSync(folder, { recursive: true });
