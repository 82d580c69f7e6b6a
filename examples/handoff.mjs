// One agent hands a task to another. A requirement changes in between, and the outdated procedure is not passed on.
// Run it with: npm run build && node examples/handoff.mjs
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { openMemory } from "memseal";
import { RECOMMENDED_SKILL_POLICY, workflows } from "memseal/workflows";

const folder = mkdtempSync(join(tmpdir(), "memseal-handoff-"));
process.env.XDG_STATE_HOME = folder; // So that the example leaves no pin behind.
const memory = await openMemory({ path: join(folder, "memory.db"), passphrase: "for this example only" });
const policy = { skillPolicy: RECOMMENDED_SKILL_POLICY };
const owner = workflows(memory, policy);
const planner = workflows(memory.as({ agent: "planner" }), policy);
const builder = workflows(memory.as({ agent: "builder" }), policy);

async function showWhatTheBuilderGets(heading) {
  const { text } = await builder.prepare("How is the invoice export delivered?", { task: "invoice-export" });
  console.log(`== ${heading}\n\n${text}\n`);
}

const delivery = await memory.remember("The invoice export is delivered by SFTP.");
const format = await memory.remember("The invoice export is a CSV file.");

// The planner saves its progress twice, and says each time which requirements the plan rests on.
const progress = { goal: "Send the invoices to the accountant each month", done: ["Wrote the CSV formatter"] };
await planner.checkpoint("invoice-export", { ...progress, nextAction: "Arrange delivery", evidence: [format.id] });
await planner.checkpoint("invoice-export", {
  ...progress,
  nextAction: "Schedule the SFTP upload",
  evidence: [format.id, delivery.id],
});

// It proposes a procedure. Only the owner can say how the trials went.
const skill = await planner.skills.propose({
  name: "deliver the export",
  steps: ["Connect to the SFTP server", "Put the file in /inbox"],
  evidence: [delivery.id],
});
await owner.skills.trial(skill.id, { outcome: "passed", task: "january", verifier: "integration test" });
await owner.skills.trial(skill.id, { outcome: "passed", task: "february", verifier: "accountant" });
await showWhatTheBuilderGets("Before the change");

await memory.correct(delivery.id, "The invoice export is delivered through the accountant's HTTPS API.");
await showWhatTheBuilderGets("After the change");

await memory.close();
rmSync(folder, { recursive: true });
