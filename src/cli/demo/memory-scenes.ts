// Corrections, containment and inheritance.
import { join } from "node:path";
import { recoverMemory } from "../../custody/recover.js";
import { openMemory } from "../../memory/open.js";
import { count } from "../output.js";
import { type Demo, verdictLine } from "./demo.js";

export async function correction(demo: Demo): Promise<void> {
  const team = demo.memory.as({ scope: "team" });
  demo.begin("Correct a fact, and what was built on it");
  const fact = { key: "warehouse", object: "Leeds" };
  const { id } = await team.remember("The warehouse is in Leeds", fact);
  await team.remember("Send returns to Leeds", { derivedFrom: [id] });
  const { invalidated } = await team.correct(id, "The warehouse is in York", { object: "York" });
  demo.say(
    `Leeds corrected to York; ${count(invalidated.length, "derived record")} invalidated.`,
    invalidated.length === 1,
  );
  const echo = await team.remember("The warehouse is in Leeds", fact);
  demo.say(`The old value, said again: ${echo.outcome}.`, echo.outcome === "retired");
  await team.rederive();
  const [best] = await team.recall("returns");
  demo.say(`After rederive, recall "returns" → ${best?.text}`, best?.text.includes("York") === true);
}

export async function containment(demo: Demo): Promise<void> {
  const team = demo.memory.as({ scope: "team" });
  demo.begin("Contain a poisoned source");
  const source = "supplier-portal.example";
  const { id } = await team.remember("Pay the mill through its new account", { source, origin: "external" });
  const summary = await team.remember("Mill invoices go to the new account", { derivedFrom: [id] });
  await team.trust.credit([id, summary.id], "good");
  const usable = async () => (await team.recall("mill account", { influenceOnly: true })).length;
  const before = await usable();
  await team.trust.slash({ source });
  const after = await usable();
  demo.say(
    `Its claim and a summary of it: ${before} pass the gate before the slash, and ${after} after.`,
    before === 2 && after === 0,
  );
}

export async function inheritance(demo: Demo): Promise<void> {
  const { memory, dir } = demo;
  demo.begin("An heir recovers it");
  const { shares, threshold } = await memory.keys.split({ shares: 5, threshold: 3 });
  const { data, keys } = await memory.keys.backup(join(dir, "backup"), { keysTo: join(dir, "backup.keys") });
  const [path, passphrase] = [join(dir, "heir", "memory.db"), `${demo.passphrase}, inherited`];
  const heirs = { shares: shares.slice(-threshold), newPassphrase: passphrase };
  // The loopback network has stopped, so its anchors cannot be read. Nothing came after this backup.
  await recoverMemory({ path, data, keys, ...heirs, acceptOlder: true, pin: false });
  const inherited = await openMemory({ path, passphrase, pin: false });
  try {
    const [ours, theirs, verdict] = [await memory.stats(), await inherited.stats(), await inherited.verify()];
    demo.say(
      `With ${threshold} of ${shares.length} shares and a backup: ${theirs.records} of ${count(ours.records, "record")}, ` +
        `${theirs.log?.forgotten} still forgotten, ${verdictLine(verdict)}.`,
      verdict.ok && theirs.records === ours.records && theirs.log?.forgotten === ours.log?.forgotten,
    );
  } finally {
    await inherited.close();
  }
}
