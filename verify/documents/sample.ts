// Checks that some disclosures are just the records that the auditor's seed draws: docs/formats.md, "Samples".
import { sha256 } from "@noble/hashes/sha2.js";
import { concatBytes } from "@noble/hashes/utils.js";
import { utf8 } from "../core/encoding.js";
import { type Checkpoint, lineOf, type VerifierKey } from "../core/note.js";
import { type Claims, failed, unchecked } from "../core/problem.js";
import { counted, countedEntries, sentences } from "../log/claims.js";
import type { FileFacts } from "../log/facts.js";
import type { SampleFacts } from "../log/files.js";
import { type AnchoredLog, checkOnLog } from "../log/log.js";
import type { Disclosure } from "./formats.js";

/** All three are the auditor's own. Nothing of them is taken from the files. */
export interface SampleRequest {
  seed: string;
  wanted: number;
  checkpoint: Checkpoint;
}

const RANGE = 1n << 48n;

/** SHA-256 in counter mode: the first 48 bits of each block. */
function* numbersOf(key: Uint8Array): Generator<bigint, never> {
  for (let counter = 0n; ; counter++) {
    const suffix = new Uint8Array(8);
    new DataView(suffix.buffer).setBigUint64(0, counter);
    yield sha256(concatBytes(key, suffix))
      .subarray(0, 6)
      .reduce((number, byte) => number * 256n + BigInt(byte), 0n);
  }
}

/** Places among `population` records, from 0. The root is left out of the key, since the owner can vary it at will. */
export function draw(keyLine: string, population: number, seed: string, wanted: number): number[] {
  const numbers = numbersOf(sha256(utf8(["memseal-sample/1", keyLine, population, seed].join("\n"))));
  const [count, places] = [BigInt(population), new Set<number>()];
  while (places.size < wanted && places.size < population) {
    const number = numbers.next().value;
    const isUnbiased = number < (RANGE / count) * count;
    if (isUnbiased) places.add(Number(number % count));
  }
  return [...places];
}

const mismatch = (why: string) => failed("sample_mismatch", `The files are not the sample of this seed: ${why}.`);

function recordShownBy(file: FileFacts | undefined): Disclosure["proven"] {
  if (!file?.record) throw mismatch("one is not a disclosure");
  return file.record;
}

function checkNoneAdded(shown: number[], drawn: number[]): void {
  const expected = new Set(drawn);
  const extra = shown.find((seq) => !expected.delete(seq));
  if (extra !== undefined) throw mismatch(`entry ${extra} was not drawn, or is shown twice`);
}

/** Receipts show that a recovery took place, and not what it lost. */
function checkNoneMissing(shown: number[], drawn: number[], { recoveries }: AnchoredLog): void {
  const given = new Set(shown);
  const missing = drawn.filter((seq) => !given.has(seq));
  const withheld = missing.find((seq) => !recoveries.some((recovery) => recovery > seq));
  if (withheld !== undefined) throw mismatch(`entry ${withheld} was drawn, and no file shows it`);
  if (missing.length === 0) return;
  throw unchecked(
    "sample_incomplete",
    `No file shows ${counted(missing.length, "drawn record")}, such as entry ${missing[0]}. A later recovery may have lost that.`,
  );
}

/** Call once each file has passed by itself, against the same log. */
export function checkSample(
  { seed, wanted, checkpoint }: SampleRequest,
  key: VerifierKey,
  files: (FileFacts | undefined)[],
  log: AnchoredLog | undefined,
): Claims & { facts: SampleFacts } {
  const { size } = checkpoint;
  if (log) checkOnLog(checkpoint, log);
  if (!log || log.replayed < size) {
    throw unchecked(
      "sample_unchecked",
      `Only the receipts of all ${countedEntries(size)} show which are records, and so which the seed draws. Without them the owner may have chosen these files. Give anchors that hold the receipts.`,
    );
  }
  const records = log.recordsWithin(size);
  const drawn = draw(lineOf(key), records.length, seed, wanted).map((place) => records[place] as number);
  const shown = files.map(recordShownBy);
  const seqs = shown.map(({ seq }) => seq);
  checkNoneAdded(seqs, drawn);
  checkNoneMissing(seqs, drawn, log);

  const erasedSince = shown.filter(({ tombstone }) => tombstone && tombstone.seq >= size).length;
  return {
    proven: [
      `The files show just the ${drawn.length} of ${counted(records.length, "record")} that this seed draws from the log's first ${countedEntries(size)}.`,
    ],
    notProven: sentences([
      "That the owner could not know or guess the seed when that checkpoint was signed.",
      erasedSince > 0 &&
        `What ${counted(erasedSince, "drawn record")} said: the erasure came after the checkpoint, perhaps once the seed was known.`,
    ]),
    facts: { size, population: records.length, drawn },
  };
}
