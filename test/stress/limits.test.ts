import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { LIMITS } from "../../verify/core/limits.js";
import { tempDir } from "../support/files.js";
import { tempMemory } from "../support/memory.js";
import { bundleChild, documentedLimits, METERED, scaled, startChild } from "./support.js";

const PEAK_MEGABYTES = 500;

/** What ends a try at one past each of verify/core/limits.ts. */
const VERIFIERS = {
  entryBytes: "entry_malformed",
  idsInEntry: "entry_malformed",
  entries: "too_large",
  noteBytes: "checkpoint_malformed",
  noteSignatures: "checkpoint_malformed",
  proofHashes: "refused",
  proofBytes: "too_large",
  bundleBytes: "too_large",
  bundleValues: "too_large",
  bundles: "too_large",
  files: "too_large",
  tileBytes: "too_large",
  stateBytes: "too_large",
  fileBytes: "too_large",
  fileValues: "too_large",
  partValues: "too_large",
  promptBytes: "too_large",
  rootsBytes: "too_large",
  tokenBytes: "too_large",
  tokens: "too_large",
  transactionBytes: "transaction_malformed",
  transactions: "too_large",
  rpcReplyBytes: "too_large",
  silenceSeconds: "unreachable",
  retryWaitSeconds: "unreachable",
  attempts: "unreachable",
};
const IN_SUCCESSION_TESTS = ["statementBytes", "successionBytes", "successionFiles", "successions"];
/** The first takes ten minutes, so test/verify/http.test.ts tries it shortened. test/time/tokens.test.ts has the second. */
const ELSEWHERE = ["requestSeconds", "tokenCertificates", ...IN_SUCCESSION_TESTS];
const SLOW = ["transactions", "silenceSeconds"];

test("each limit in the docs is the real one, and input just past it is refused within a cap on memory and time", async () => {
  const rows = documentedLimits("Input");
  const limits = Object.fromEntries(rows.map(({ name, limit }) => [name, limit]));
  const skipped = scaled(SLOW, []);
  const given = { folder: tempDir(), limits, skipped, key: (await tempMemory()).memory.verifierKey };
  const { said, ended } = startChild(bundleChild("past-limits"), given, METERED);
  expect(await ended).toBe(0);
  expect(said.pop().peakMegabytes).toBeLessThan(PEAK_MEGABYTES);
  expect(said).toEqual([
    ...rows.map(({ name, past }) => ({ name, past })),
    ...Object.entries(VERIFIERS).flatMap(([name, past]) => (skipped.includes(name) ? [] : { name, past })),
  ]);
});

test("each of the verifier's limits is tried, and is the one in its docs", () => {
  expect([...Object.keys(VERIFIERS), ...ELSEWHERE].sort()).toEqual(Object.keys(LIMITS).sort());
  const table = readFileSync("docs/verifying.md", "utf8").split("## Limits")[1].split("\n## ")[0];
  const { entryBytes: _, idsInEntry: __, attempts, ...limits } = LIMITS;
  const UNITS = { KiB: 2 ** 10, MiB: 2 ** 20, minutes: 60 };
  const figures = [...table.matchAll(/(\d[\d,]*) ?(\w*)/g)].map(
    ([, n, unit]) => n.replaceAll(",", "") * (UNITS[unit] ?? 1),
  );
  expect(figures).toEqual(expect.arrayContaining([...Object.values(limits), attempts - 1]));
});
