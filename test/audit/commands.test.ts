import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { l3Verify, memseal } from "../support/commands.js";
import { tempDir } from "../support/files.js";
import { clinic, NAMES } from "./support.js";

test("a source attests with no store, and a stranger reads the disclosure", async () => {
  const cwd = tempDir();
  const run = (...args) => memseal(args, { cwd, env: { MEMSEAL_DB: "store/memory.db" } });
  const publicKey = (await run("source-key", "--out", "lab.key")).stdout.trim();
  const signed = await run("attest", "Type O", "--source", "lab", "--key-file", "lab.key", "--with-record");
  expect([statSync(join(cwd, "lab.key")).mode & 0o077, existsSync(join(cwd, "store"))]).toEqual([0, false]);
  expect((await run("source-key", "--out", "lab.key")).status).toBe(1);

  const attestation = JSON.stringify(signed.json().attestation);
  expect((await run("remember", "Type A", "--source", "lab", "--attestation", attestation)).status).toBe(1);
  writeFileSync(join(cwd, "said.jsonl"), signed.stdout);
  await run("import", "said.jsonl");
  const [{ id }] = (await run("list", "--json")).json().records;
  expect((await run("provenance", id)).stdout).toContain(`attested by key ${publicKey.slice(0, 16)}`);

  await run("prove", id, "--out", "proof.html");
  const checked = await l3Verify([(await run("identity")).stdout.trim(), "--file", "proof.html"], { cwd });
  expect([checked.status, checked.stdout]).toEqual([
    0,
    expect.stringMatching(new RegExp(`Its text: "Type O".*${publicKey}`, "s")),
  ]);
});

test("reports and certificates are written in each form, and never over a store or a key", async () => {
  const { memory, path, dir, key } = await clinic();
  await memory.close();
  const run = (...args) => memseal([...args, "--db", path], { cwd: dir });
  expect((await run("governance_report", "--out", "report.json")).stdout).toContain(
    "3 erasures took 5 records and 2 names",
  );
  await run("governance-report", "--from", "2026-02-01", "--out", "report.HTML");
  await run("governance-report", "--out", "report.csv");
  await run("prove", "--request-id", "DSR-2026-001", "--out", "certificate.json");
  expect(readFileSync(join(dir, "report.csv"), "utf8").trim().split("\r\n")).toHaveLength(4);
  for (const file of ["report.json", "report.HTML", "certificate.json"]) {
    expect((await l3Verify([key, "--file", file, "--from", "anchors"], { cwd: dir })).status).toBe(0);
  }
  expect((await run("governance-report", "--expected-key", "another")).status).toBe(1);

  writeFileSync(join(dir, "other.key"), readFileSync(`${path}.key`));
  for (const out of ["memory.db", "memory.db-wal", "other.key", "missing/report.json"]) {
    expect((await run("governance-report", "--out", out)).status).toBe(out.startsWith("missing") ? 2 : 1);
  }
  expect((await run("holds")).stdout).toContain(`${NAMES[3]} [global]  since 2026-03-06, 2 records`);
  expect((await run("release", "--subject", NAMES[3])).stdout).toMatch(/^Released/);
  expect((await run("apply-retention", "30", "--dry-run")).stdout).toMatch(/^Nothing matched/);
});
