import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { OPTION_LIST } from "../../verify/options.js";
import { summaryOf } from "../../verify/ui/page-summary.js";
import { FIELD_OF_FLAG, partsOf, speltForPage } from "../../verify/ui/page-words.js";
import { clinic, withAnchors } from "../audit/support.js";

/** For a monitor, a sample, one transaction, or a disk. */
const COMMAND_ONLY = ["save", "state", "max-age", "sample", "seed", "checkpoint", "tx", "leaf", "index", "path"];

test("each option of the verifier has a field on the page, or is listed as the command's alone", () => {
  const flags = OPTION_LIST.map(({ flag }) => flag);
  expect([...Object.keys(FIELD_OF_FLAG), ...COMMAND_ONLY].sort()).toEqual(flags.sort());
  const page = readFileSync("verify/ui/page.html", "utf8");
  const labels = [...page.matchAll(/<label[^>]*>(?:<input[^>]*> |\d\. )?([^<]*)/g)].map(([, label]) => label);
  expect(Object.values(FIELD_OF_FLAG).filter((name) => !labels.some((label) => label.startsWith(name)))).toEqual([]);
});

test("no sentence that the page can come to names a flag", () => {
  // These speak only of an option that was given, or are the command's or a document's own text.
  const unreached = /^(ui|monitor)\/|^options|template-|one-anchor/;
  const refusals = /--save keeps|A sample takes|--leaf is|"--checkpoint"|flag: "--state"/;
  const lines = readdirSync("verify", { recursive: true, encoding: "utf8" })
    .filter((path) => path.endsWith(".ts") && !unreached.test(path))
    .flatMap((path) => readFileSync(`verify/${path}`, "utf8").split("\n"))
    .filter((line) => /--[a-z]/.test(line) && !/^\s*(\/\/|\/?\*)/.test(line) && !refusals.test(line));
  expect(lines.length).toBeGreaterThan(20);
  expect(lines.map((line) => speltForPage(line.replace(/["`]/g, " "))).filter((line) => /--[a-z]/.test(line))).toEqual(
    [],
  );
});

test("a user's text is neither respelt nor escaped", () => {
  const text = 'Run it with --from "a\\b"\r\n';
  expect(partsOf(speltForPage(`Its text: ${JSON.stringify(text)}, with --from.`))).toEqual([
    { said: "Its text: " },
    { quoted: text },
    { said: ", under “Where the anchors are”." },
  ]);
});

test("the opening sentence tells of anchors only if they were given, and of a record that has gone since", async () => {
  const { memory, key, ids, folder } = await clinic();
  const [, id] = ids["Chen Wei"];
  const disclosure = await memory.prove(id);
  await memory.forget(id, { requestId: "All was erased; it agrees with the anchors" });
  await memory.l3.anchor({ to: folder });
  const certificate = await memory.erasureCertificate("All was erased; it agrees with the anchors");
  const said = async (file, ...place) => summaryOf(await withAnchors(key, file, ...place));
  expect(await said(certificate)).toBe(
    "This certificate was signed with the key that you gave, and shows that its signer logged the erasure of 1 record; it was not compared with any published copy of the log.",
  );
  expect(await said(disclosure, "--from", folder)).toMatch(
    /last logged as erased; it agrees with the anchors in the folder/,
  );
  expect(await said({ ...certificate, signature: disclosure.signature })).toBe(
    "This certificate is not as it was signed, so do not rely on it.",
  );
});
