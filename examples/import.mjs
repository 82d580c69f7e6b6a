// Moves a Mem0 export into a new store, answers an access request, and takes the import back.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { openMemory } from "memseal";
import { exportDocument, importFile, undoImport } from "memseal/migrate";

const folder = mkdtempSync(join(tmpdir(), "memseal-"));
process.env.XDG_STATE_HOME = folder; // So that the example leaves no pin behind.
const memory = await openMemory({ path: join(folder, "memory.db"), passphrase: "for this example only" });

// A path works too: importFile(memory, "mem0.json").
const results = [
  { id: "1", memory: "Is allergic to walnuts", user_id: "ines", created_at: "2025-03-04T10:15:00Z" },
  { id: "2", memory: "Restores clocks", user_id: "tomasz", created_at: "2025-03-06T09:00:00Z" },
];
const file = { content: JSON.stringify({ results }) };

const { imported, format } = await importFile(memory, file);
console.log(`Imported ${imported} from ${format}.`);
console.log(`The same file again: ${(await importFile(memory, file)).imported}.`);

const { records } = await exportDocument(memory, { subject: "ines" });
console.log(`Held about ines: ${records.map(({ text }) => text)}.`);

console.log(`Undone: ${(await undoImport(memory, file)).erased.length}.`);
await memory.close();
rmSync(folder, { recursive: true });
