import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { verify } from "../../verify/ui/library.js";
import { l3Verify, memseal } from "../support/commands.js";
import { tempDir } from "../support/files.js";
import { brief, fileOf, verdictFor } from "../verify/support.js";
import { bank, PROMPT, REPLY, refusal } from "./support.js";

const INES = "Ines Varga";

async function decided() {
  const store = await bank();
  const { income, guarantor, rule } = store.ids;
  await store.memory.decisions.record("loan-17", { ...REPLY, subject: INES, used: [rule, income, guarantor] });
  return { ...store, key: store.memory.verifierKey, folder: join(store.dir, "anchors") };
}

const textsIn = ({ proven }) => proven.used.map(({ body }) => body?.text.split(" ")[0]);

test("a proof shows each record before the decision, and its status then against the receipts", async () => {
  const { memory, ids, key, folder } = await decided();
  await memory.correct(ids.income, "Earns 2,000 a month");
  await memory.l3.anchor({ to: folder });
  const file = ["--file", fileOf(await memory.proveDecision("loan-17"))];
  const [alone, replayed] = [await verdictFor(key, file), await verdictFor(key, file, "--from", folder)];
  expect([brief(alone), brief(replayed)]).toEqual(["verified", "verified"]);
  expect(replayed.file.decision.used.map(({ id }) => id)).toEqual([ids.rule, ids.income, ids.guarantor]);
  expect(replayed.proven).toContain(`The replayed receipts show record ${ids.income} active then.`);
  expect(alone.proven.join()).not.toContain("active");
  expect(alone.not_proven.join()).toContain("Each record's status then");
  expect(replayed.not_proven.join()).toMatch(
    /were served.*nothing else was.*owner's word.*every decision was recorded/,
  );
});

test("other people's records are receipts unless they are asked for, and each key that leaves is logged", async () => {
  const { memory, ids } = await decided();
  const proof = await memory.proveDecision("loan-17", { recipient: "the ombudsman" });
  expect(textsIn(proof)).toEqual(["A", "Earns", undefined]);
  expect(proof.evidence.bodies).toHaveLength(4);
  const { events } = await memory.events();
  expect(events.map(({ record }) => record).sort()).toEqual(
    [proof.proven.record, proof.proven.reply.record, ids.income, ids.rule].sort(),
  );
  expect(new Set(events.map(({ recipient }) => recipient))).toEqual(new Set(["the ombudsman"]));
  expect(textsIn(await memory.proveDecision("loan-17", { withOthers: true }))).toEqual(["A", "Earns", "Guarantees"]);

  await memory.decisions.record("about nobody", { used: [ids.rule, ids.income] });
  expect(textsIn(await memory.proveDecision("about nobody"))).toEqual(["A", undefined]);
  await expect(memory.proveDecision("loan-18")).rejects.toEqual(refusal("decision_not_found"));
});

test("an erased record is shown by its tombstone, and no prompt can be held against the proof", async () => {
  const { memory, key, folder } = await decided();
  await memory.forgetSubject("Bruno");
  await memory.l3.anchor({ to: folder });
  const file = ["--file", fileOf(await memory.proveDecision("loan-17")), "--from", folder];
  const verdict = await verdictFor(key, file);
  expect(verdict.file.decision.used.map(({ tombstone }) => tombstone !== null)).toEqual([false, false, true]);
  expect(brief(await verdictFor(key, file, "--input", fileOf(PROMPT)))).toBe("unchecked digest_absent");
});

test("a prompt and an answer count byte for byte, and the verdict says when only their saving differs", async () => {
  const { memory, ids, key } = await decided();
  const files = await memory.proveDecision("loan-17");
  const on = (input, output = "Yes.") => verify(key, { files, input: { content: input }, output: { content: output } });
  expect((await on(PROMPT)).proven.filter((claim) => claim.includes("byte for byte"))).toHaveLength(2);
  const crlf = PROMPT.replace("\n", "\r\n");
  for (const [verdict, how] of [
    [await on(PROMPT, "No."), undefined],
    [await on("Yes.", PROMPT), undefined],
    [await on(`${PROMPT} `), undefined],
    [await on(Uint8Array.of(0xff)), undefined],
    [await on(`${PROMPT}\n`), "a final newline"],
    [await on(crlf), "line endings"],
    [await on(`\ufeff${crlf}\r\n`), "a byte order mark and a final newline and line endings"],
  ]) {
    expect(brief(verdict)).toBe("failed digest_mismatch");
    expect(/differs only in ([^.]*)/.exec(verdict.problems[0].message)?.[1]).toBe(how);
  }
  const input = { content: PROMPT };
  expect(brief(await verify(key, { files: await memory.prove(ids.rule), input }))).toBe("input bad_usage");
  expect(brief(await verify(key, { files: [files, files], input }))).toBe("input bad_usage");
});

test("a sample that draws a decision and its reply can be shown whole", async () => {
  const { memory, key, folder } = await decided();
  await memory.l3.anchor({ to: folder });
  const { disclosures: files, seed, checkpoint } = await memory.proveSample(6, { recipient: "the auditor" });
  const verdict = await verdictFor(
    key,
    "--from",
    folder,
    "--sample",
    "6",
    "--seed",
    seed,
    "--checkpoint",
    fileOf(checkpoint),
    files.flatMap((file) => ["--file", fileOf(file)]),
  );
  expect([brief(verdict), files.length]).toEqual(["verified", 6]);
});

test("the commands log, show and prove a decision", { tags: "slow" }, async () => {
  const { memory, path, ids } = await bank();
  const [prompt, answer, out] = ["prompt.txt", "answer.txt", "proof.json"].map((name) => join(tempDir(), name));
  writeFileSync(prompt, `\ufeff${PROMPT}\r\n`);
  writeFileSync(answer, "Yes.");
  const run = (...args) => memseal([...args, "--db", path]);
  await run("context", "month", "--subject", INES, "--decision", "loan-17");
  const recorded = await run("decisions", "record", "loan-17", "--input-file", prompt, "--output", "Yes.");
  expect(recorded.stdout).toContain(`${ids.income}  active then, active now\nReply:`);
  expect((await run("decisions", "list", "--source", "payroll")).stdout).toMatch(/^loan-17 .* used 1 record\n$/);
  expect((await run("prove", "--decision", "loan-17", "--out", out)).stderr).toContain("text and keys of 1 record");
  expect(JSON.parse(readFileSync(out, "utf8")).format).toBe("memseal-decision/2");
  expect(await l3Verify([memory.verifierKey, "--file", out, "--input", prompt, "--output", answer])).toMatchObject({
    status: 0,
  });
});
