// Edits copies of the files byte by byte, as someone with the disk could.
import { copyFileSync, cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { openMemory } from "../../memory/open.js";
import { type Demo, verdictLine } from "./demo.js";
import { anchorsFolder } from "./main-path.js";

interface Bundle {
  records: { id: string; data: string }[];
  log: { entries: string[] };
}

/** Flips a bit wherever `target` begins in a copy of the store, and verifies that copy. */
async function tamperWithStore(demo: Demo, what: string, target: Buffer, offset: number): Promise<void> {
  const bytes = readFileSync(demo.path);
  for (let at = bytes.indexOf(target); at >= 0; at = bytes.indexOf(target, at + 1)) {
    bytes.writeUInt8(bytes.readUInt8(at + offset) ^ 1, at + offset);
  }
  const path = join(demo.dir, `tampered ${what}.db`);
  writeFileSync(path, bytes);
  copyFileSync(`${demo.path}.key`, `${path}.key`);
  const copy = await openMemory({ path, passphrase: demo.passphrase });
  const verdict = await copy.verify().finally(copy.close);
  demo.say(`One bit of ${what}: ${verdictLine(verdict)}.`, !verdict.ok);
}

/** The store must be closed, so that its file is whole. `living` is the id of a published record that was not forgotten. */
export async function tamper(demo: Demo, living: string): Promise<void> {
  demo.begin("Tamper with it");
  const folder = join(demo.dir, "tampered anchors");
  cpSync(anchorsFolder(demo), folder, { recursive: true });
  const bundles = readdirSync(folder)
    .filter((name) => name.endsWith(".json"))
    .map((name) => ({
      file: join(folder, name),
      bundle: JSON.parse(readFileSync(join(folder, name), "utf8")) as Bundle,
    }));

  for (const { file, bundle } of bundles) {
    const record = bundle.records.find(({ id }) => id === living);
    const entry = bundle.log.entries.find((json) => json.includes(`"id":"${living}"`));
    if (!record || !entry) continue;
    const ciphertext = Buffer.from(record.data, "base64");
    await tamperWithStore(demo, "a record", ciphertext, 20);
    await tamperWithStore(demo, "the log", Buffer.from(entry), entry.indexOf("active"));

    record.data = ciphertext.reverse().toString("base64");
    writeFileSync(file, JSON.stringify(bundle));
  }
  const verdict = await demo.stranger("--from", folder);
  demo.say(`A record swapped in a bundle: ${verdictLine(verdict)}.`, verdict.status === "failed");
}
