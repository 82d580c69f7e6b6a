// A backup's data part: entries and ciphertext, that of held and rejected records too, and no key.

import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { badInput, MemsealError } from "../../../base/error.js";
import type { TreeHead } from "../../ledger/checkpoint.js";
import { parseEntry } from "../../ledger/entry.js";
import { BodyCheck } from "../check/bodies.js";
import { LogCheck } from "../check/log.js";
import { Problems } from "../check/problems.js";
import { headAt } from "../keys/keyring-owner.js";
import { partsOf } from "../parts.js";
import type { Reader } from "../reader.js";
import { storeDamaged } from "../sqlite/database.js";
import { isDatabase, linesOfDatabase } from "./database-copy.js";
import type { KeyPart } from "./key-part.js";
import { backupDamaged, parseLine, readHeader, readLines } from "./lines.js";

const FORMAT = "memseal-data/1";
export const DATA_PART_ENDING = ".memseal-data";

const headerSchema = z.strictObject({ format: z.literal(FORMAT), verifier_key: z.string(), checkpoint: z.string() });
const lineSchema = z.strictObject({ entry: z.string(), data: z.string().optional(), lost: z.literal(true).optional() });

export interface DataPart extends TreeHead {
  path: string;
  /** In the same folder, the one that was written with the key part. A copy of the store may have left a newer one. */
  matching?: string | undefined;
}

/** Checks the store as it goes, and throws at the end if it is damaged: a bad backup must never replace a good one. */
export function* dataPartLines(store: Reader): Generator<string> {
  const problems = new Problems();
  const [log, bodies] = [new LogCheck(partsOf(store), problems), new BodyCheck(partsOf(store), problems)];
  yield JSON.stringify({ format: FORMAT, verifier_key: store.verifierKey, checkpoint: store.log.checkpoint() });
  for (const row of store.log.storedRows()) {
    const entry = parseEntry(row.json);
    log.see(row, entry);
    if (entry && "seal" in entry) bodies.see(row, entry);
    // A row beside an entry that has no body is not checked, and a recovery would refuse the whole part for it.
    const data = store.catalog.hasBody(row.seq) ? store.bodies.stored(row.seq)?.data.toString("base64") : undefined;
    yield JSON.stringify({ entry: row.json, data, lost: (!data && store.catalog.isLost(row.seq)) || undefined });
  }
  log.finish();
  const [problem] = problems.list();
  if (problem) throw storeDamaged(`No backup was made. ${problem.message}`);
}

export async function* readDataPart({ path }: DataPart): AsyncGenerator<z.output<typeof lineSchema>> {
  if (isDatabase(path)) return yield* linesOfDatabase(path);
  let number = 0;
  for await (const text of readLines(path)) {
    if (++number === 1) continue;
    const line = parseLine(lineSchema, text);
    if (!line) throw backupDamaged(path, `line ${number} cannot be read`);
    yield line;
  }
}

function headerOf(file: string): { checkpoint: string; verifier_key?: string } | undefined {
  const header = readHeader(file, FORMAT, headerSchema);
  if (header || !statSync(file).isFile() || !isDatabase(file)) return header;
  const checkpoint = headAt(file)?.checkpoint;
  return checkpoint ? { checkpoint } : undefined;
}

/** The data part or database at `path` or, in a folder, the store's newest. Undefined for a folder that has none of any store. */
export function findDataPart(path: string, { checkpoints, root }: KeyPart): DataPart | undefined {
  const isFolder = statSync(path).isDirectory();
  const names = isFolder
    ? readdirSync(path).filter((name) => name.endsWith(DATA_PART_ENDING) && !name.startsWith("."))
    : [""];
  const parts: DataPart[] = [];
  for (const file of names.map((name) => join(path, name))) {
    const header = isFolder ? readHeader(file, FORMAT, headerSchema) : headerOf(file);
    // Passing over it would quietly recover an older one.
    if (!header && isFolder) throw backupDamaged(file, "it does not begin as a data part does");
    if (!header)
      throw badInput(`${file} is neither the data part of a backup nor a copy of a database.`, "not_a_data_part");
    const head = checkpoints.openCheckpoint(header.checkpoint);
    if (head) parts.push({ path: file, ...head });
    else if (header.verifier_key === checkpoints.verifierKey)
      throw backupDamaged(file, "its checkpoint is not signed by the store");
  }
  if (names.length > 0 && parts.length === 0) {
    throw new MemsealError("parts_mismatch", `${path} and the key part are from different stores.`);
  }
  const newest = parts.sort((a, b) => a.size - b.size).at(-1);
  return newest && { ...newest, matching: parts.find((part) => part.root === root)?.path };
}
