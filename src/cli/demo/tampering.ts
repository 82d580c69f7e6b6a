// Edits copies of the files byte by byte, as someone with the disk could.
import { copyFileSync, cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { MemsealError } from "../../../base/error.js";
import type { Memory } from "../../memory/memory.js";
import { openMemory } from "../../memory/open.js";
import { type Demo, verdictLine } from "./demo.js";
import { anchorsFolder } from "./main-path.js";

interface Bundle {
  records: { id: string; data: string }[];
  log: { entries: string[] };
}

/** Among the demo's own files, so that it leaves nothing in the user's state folder. */
export const pinIn = (dir: string) => join(dir, "memory.pin");

/** Opens `bytes` as the demo's store, from a file of their own. */
function openCopy(demo: Demo, name: string, bytes: Buffer): Promise<Memory> {
  const path = join(demo.dir, `${name}.db`);
  writeFileSync(path, bytes);
  copyFileSync(`${demo.path}.key`, `${path}.key`);
  return openMemory({ path, passphrase: demo.passphrase, pin: pinIn(demo.dir) });
}

/** The code with which an ordinary read is refused, if it is. */
async function refusalOf(read: Promise<unknown>): Promise<string | undefined> {
  try {
    await read;
    return undefined;
  } catch (error) {
    if (error instanceof MemsealError) return error.code;
    throw error;
  }
}

const readLine = (refusal: string | undefined) => (refusal ? `is refused (${refusal})` : "goes ahead");

/** The store's file, with a bit flipped wherever `target` begins. */
function flipped(demo: Demo, target: Buffer, offset: number): Buffer {
  const bytes = readFileSync(demo.path);
  for (let at = bytes.indexOf(target); at >= 0; at = bytes.indexOf(target, at + 1)) {
    bytes.writeUInt8(bytes.readUInt8(at + offset) ^ 1, at + offset);
  }
  return bytes;
}

async function tamperWithRecord(demo: Demo, id: string, ciphertext: Buffer): Promise<void> {
  const copy = await openCopy(demo, "tampered record", flipped(demo, ciphertext, 20));
  const [refusal, verdict] = await Promise.all([refusalOf(copy.get(id)), copy.verify()]).finally(copy.close);
  demo.say(
    `One bit of a record: ${verdictLine(verdict)}, and a read of it ${readLine(refusal)}.`,
    !verdict.ok && refusal === "record_damaged",
  );
}

async function tamperWithLog(demo: Demo, entry: string): Promise<void> {
  // The row of a plain record holds its hashes as bytes.
  const previous = Buffer.from(JSON.parse(entry).prev, "hex");
  const copy = await openCopy(demo, "tampered log", flipped(demo, previous, 0));
  const verdict = await copy.verify().finally(copy.close);
  demo.say(`One bit of the log: ${verdictLine(verdict)}.`, !verdict.ok);
}

async function putOlderCopyBack(demo: Demo): Promise<void> {
  const older = readFileSync(demo.path);
  const newer = await openCopy(demo, "newer", older);
  await newer.remember("The spare key is no longer under the mat.").finally(newer.close);
  const copy = await openCopy(demo, "older", older);
  const refusal = await refusalOf(copy.recall("spare key")).finally(copy.close);
  demo.say(`An older copy of the whole store: a recall ${readLine(refusal)}.`, refusal === "rolled_back");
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
    await tamperWithRecord(demo, living, ciphertext);
    await tamperWithLog(demo, entry);

    record.data = ciphertext.reverse().toString("base64");
    writeFileSync(file, JSON.stringify(bundle));
  }
  await putOlderCopyBack(demo);
  const verdict = await demo.stranger("--from", folder);
  demo.say(`A record swapped in a bundle: ${verdictLine(verdict)}.`, verdict.status === "failed");
}
