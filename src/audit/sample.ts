// Discloses the records that an auditor's seed draws. The writer's half of verify/documents/sample.ts.

import { hash } from "node:crypto";
import * as z from "zod";
import { badInput } from "../../base/error.js";
import * as field from "../../base/fields.js";
import { randomId } from "../../keys/random.js";
import type { Writing } from "../records/context.js";
import type { Reader } from "../store/reader.js";
import { type Disclosure, whole } from "./documents.js";
import { disclosureOf, logDisclosure, proveInput } from "./prove.js";
import { openGivenCheckpoint } from "./verify-store.js";

const MAX_SAMPLE = 1000;
const RANGE = 2 ** 48;

export const sampleInput = proveInput.omit({ id: true }).extend({
  sample: z.int().min(1).max(MAX_SAMPLE).describe("How many records to draw"),
  seed: field.shortText.optional().describe("The auditor's text, which decides the draw (default: a random one)"),
  checkpoint: z
    .string()
    .max(65_536)
    .optional()
    .describe("The checkpoint that the auditor took before giving the seed (default: the newest)"),
});

export interface Sample {
  seed: string;
  /** The checkpoint that it was drawn from, and how many records that holds, forgotten ones included. */
  checkpoint: string;
  population: number;
  /** In the order of the draw. */
  disclosures: Disclosure[];
  /** The ids of records that were drawn, and that a recovery lost. Nothing is drawn in their place. */
  lost: string[];
}

/** Places among `population` records, from 0: docs/formats.md, "Samples". */
export function drawPlaces(verifierKey: string, population: number, seed: string, wanted: number): number[] {
  const key = hash("sha256", `memseal-sample/1\n${verifierKey}\n${population}\n${seed}`, "buffer");
  const input = Buffer.concat([key, Buffer.alloc(8)]);
  const drawn = new Set<number>();
  for (let counter = 0n; drawn.size < Math.min(wanted, population); counter++) {
    input.writeBigUInt64BE(counter, key.length);
    const number = hash("sha256", input, "buffer").readUIntBE(0, 6);
    if (number < RANGE - (RANGE % population)) drawn.add(number % population);
  }
  return [...drawn];
}

function sizeAt(store: Reader, checkpoint: string): number {
  const head = openGivenCheckpoint(store, checkpoint, "checkpoint");
  if (head && head.size <= store.size && store.log.root(head.size) === head.root) return head.size;
  throw badInput("checkpoint: is not one of this store's log.");
}

/** Every entry that the receipts show as a record, whatever became of it. No body is opened. */
function recordsWithin({ catalog }: Reader, size: number): Int32Array {
  const seqs = new Int32Array(size);
  let found = 0;
  for (let seq = 0; seq < size; seq++) if (catalog.kindOf(seq) === "record") seqs[found++] = seq;
  return seqs.subarray(0, found);
}

export function proveSample(context: Writing, input: z.output<typeof sampleInput>): Sample {
  const { store } = context;
  const { sample, seed = randomId(), checkpoint = store.log.checkpoint(), ...note } = input;
  const records = recordsWithin(store, sizeAt(store, checkpoint));
  const drawn = drawPlaces(store.verifierKey, records.length, seed, sample).map((place) => records[place] as number);
  const idOf = (seq: number) => store.catalog.idOf(seq);
  const isLost = (seq: number) => store.catalog.isLost(seq);
  // All are made before any is logged: they are proven under the newest signed checkpoint.
  const disclosures = drawn.filter((seq) => !isLost(seq)).map((seq) => whole(disclosureOf(context, idOf(seq))));
  for (const { proven } of disclosures) if (proven.body) logDisclosure(context, proven.id, note);
  return { seed, checkpoint, population: records.length, disclosures, lost: drawn.filter(isLost).map(idOf) };
}
