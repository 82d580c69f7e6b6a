import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { requireCheckable } from "../../src/audit/documents.js";
import { canonicalJson } from "../../src/ledger/entry.js";
import { LIMITS } from "../../verify/core/limits.js";
import { canonicalPieces, parseDocument } from "../../verify/documents/json.js";
import { isPlainTextOf, plainText } from "../../verify/documents/text.js";
import { memseal } from "../support/commands.js";
import { renderPage } from "../support/documents.js";
import { tempMemory, withDatabase } from "../support/memory.js";
import { briefOn, clinic, edited, signedAgain, verdictOn } from "./support.js";

/** What a text is read as, or why it is refused. */
function readingOf(text: string, longLists) {
  try {
    return parseDocument(Buffer.from(text), longLists);
  } catch (error) {
    return error.code;
  }
}

test("with its long lists cut out, a text reads just as it does whole", () => {
  // An item that ends a run, so that what follows it begins the next.
  const filler = `"${"x".repeat(40_000)}"`;
  const lists = [
    ...["", " ", "1", "1,", ",1", "1 2", "1}", "[1,2],[3]", '{"list":[0]}', '"],\\"["', '"\\\\"', '"', "57e-400"],
    ...['{"a":1,"a":2}', "\ufeff1", `${"[".repeat(63)}1${"]".repeat(63)}`, `${"[".repeat(62)}1${"]".repeat(62)}`],
  ].flatMap((items) => [items, `${filler},${items}`, `${items},${filler},0`]);
  const frames = [
    ...['{"list":[@]}', '{ "l\\u0069st" :\n[@] }', '{"a":{"list":[@]},"list":[0]}', '{"a":["list",[@]]}'],
    ...['{"a":[{"list":[@]}]}', '{"a":{"b":{"list":[@]}}}', '{"list":[@],"list":[]}', '{"list":[@', '[{"list":[@]}]'],
  ];
  const readings = new Set();
  for (const text of frames.flatMap((frame) => lists.map((items) => frame.replace("@", () => items)))) {
    const [cut, whole] = [readingOf(text, { list: (list) => [...list] }), readingOf(text, {})];
    // A text that has two faults may be refused for either.
    const isRefused = (reading) => typeof reading !== "object";
    if (isRefused(whole)) expect(isRefused(cut), text.replaceAll(filler, "…")).toBe(true);
    else expect(cut).toEqual(whole);
    readings.add(typeof whole);
  }
  expect(readings).toEqual(new Set(["object", "string", "undefined"]));
});

test("a page is compared with its drawing just as two tidied texts are", () => {
  const texts = [""];
  for (const text of texts) if (text.length < 4) texts.push(...[..." \t\na"].map((mark) => text + mark));
  const tidy = (text) => plainText(Buffer.from(`<${text}>\n`));
  const files = [...new Set(texts.map(tidy))].flatMap((file) => [file, `${file}a\n`, `${file.slice(0, -2)}x\n`]);
  const wrong = texts.flatMap((drawn) => {
    const pieces = [Buffer.from(`<${drawn}`), Buffer.from(">\n")];
    const expected = tidy(drawn);
    return files.filter((file) => isPlainTextOf(Buffer.from(file.slice(0, -1)), pieces) !== (file === expected));
  });
  expect(wrong).toEqual([]);
});

test("a report's bodies may come in any order, and none twice", async () => {
  const { memory, context, key } = await clinic();
  const report = await memory.governanceReport();
  expect([...canonicalPieces(report)].join("")).toBe(canonicalJson(report));
  const after = (edit) => briefOn(key, signedAgain(context, edited(report, edit)));
  expect(await after(({ evidence }) => evidence.bodies.reverse())).toBe("verified");
  expect(await after(({ evidence }) => evidence.bodies.push(evidence.bodies[0]))).toBe("failed body_unexpected");
});

test("a row that holds another entry is not certified in its place", async () => {
  const { memory, path } = await clinic();
  const { evidence } = await memory.erasureCertificate("DSR-2026-001");
  const [first, second] = evidence.entries.slice(1).map((text) => JSON.parse(text).seq);
  const move = "UPDATE entries SET whole = (SELECT json FROM entries WHERE seq = ?) WHERE seq = ?";
  withDatabase(path, (database) => database.prepare(move).run(second, first));
  await expect(memory.erasureCertificate("DSR-2026-001")).rejects.toMatchObject({ code: "log_damaged" });
});

test("a document that no verifier would read is refused", () => {
  const mebibytes = Array(LIMITS.fileBytes / 2 ** 20).fill("x".repeat(2 ** 20));
  expect(() => requireCheckable(mebibytes)).not.toThrow();
  expect(() => requireCheckable([...mebibytes, "x"])).toThrow("shorter periods");
});

test("millions of empty objects are refused wherever they stand", { tags: "slow" }, async () => {
  const { memory, key } = await clinic();
  const text = JSON.stringify(await memory.governanceReport());
  const codes = { requests: "document_malformed", entries: "document_malformed", not_proven: "too_large" };
  for (const [name, code] of Object.entries(codes)) {
    const file = text.replace(`"${name}":[`, `$&${"{},".repeat(LIMITS.partValues / 2 + 1)}`);
    expect((await verdictOn(key, file)).problems).toMatchObject([{ code }]);
  }
});

test("a report of many runs is written as it would be whole, and verifies", { tags: "slow" }, async () => {
  const { memory, path, dir } = await tempMemory();
  await memory.rememberMany(Array.from({ length: 300 }, (_, n) => ({ text: `note ${n}`, subject: "all" })));
  await memory.forgetSubject("all", { requestId: "<all>" });
  for (const asked of [["governance-report"], ["prove", "--request-id", "<all>"]]) {
    const file = join(dir, "document.json");
    const { stdout } = await memseal(["--db", path, ...asked, "--json", "--out", file]);
    const document = JSON.parse(stdout);
    expect(document.evidence.entries.length).toBeGreaterThan(300);
    expect([stdout, readFileSync(file, "utf8")]).toEqual(Array(2).fill(`${JSON.stringify(document, null, 2)}\n`));
    for (const form of [stdout, renderPage(document)]) {
      expect(await briefOn(memory.verifierKey, form.replaceAll("\n", " \r\n"))).toBe("verified");
    }
  }
});
