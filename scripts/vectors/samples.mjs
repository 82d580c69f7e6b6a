// Vectors of an auditor's sample.
import { disclosureOf } from "../../test/verify/documents.js";
import { sha } from "../../test/verify/writer.js";
import { logWith, remember } from "./support.mjs";

const RECORDS = [1, 2, 3, 4, 5];
const log = logWith((log) => RECORDS.map(() => remember(log)));
const seed = "dice 4 1 6";

/** The positions of the records in the order in which the seed draws them. None of these numbers is one to reject. */
function drawn() {
  const key = sha(["memseal-sample/1", log.key, RECORDS.length, seed].join("\n"));
  const seqs = new Set();
  for (let counter = 0; seqs.size < RECORDS.length; counter++) {
    seqs.add(RECORDS[sha(key, Buffer.of(0, 0, 0, 0, 0, 0, 0, counter)).readUIntBE(0, 6) % RECORDS.length]);
  }
  return [...seqs];
}

const [first, second, third] = drawn();
const showing = (seqs, from = [log.bundle(0, log.size)]) => ({
  ...{ from, files: seqs.map((seq) => disclosureOf(log, seq)) },
  ...{ sample: 2, seed, checkpoint: log.checkpoint() },
});

export const samples = {
  section: "Samples",
  vectors: [
    ["as-drawn", "verified", showing([second, first])],
    ["one-swapped", "failed sample_mismatch", showing([first, third])],
    ["one-withheld", "failed sample_mismatch", showing([first])],
    ["no-receipts", "unchecked sample_unchecked", showing([first, second], [log.bundle(0, log.size, { end: 0 })])],
  ],
};
