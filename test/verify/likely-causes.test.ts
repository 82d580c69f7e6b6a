import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { tempDir } from "../support/files.js";
import { brief, fileOf, folderOf, run, verdictFor } from "./support.js";
import { story, TestLog } from "./writer.js";

const { log, bundles } = story();
const [start, end] = [log.key.slice(0, 56), log.key.slice(56)];

test.each([
  `${start}\r\n${end}`,
  `> > ${start}\n> > ${end}\n`,
  `${start}=\r\n${end}`,
  `“${log.key}”.`,
  `\`${start}\u200b\u00ad${end}\``,
  `<${start}\u00a0${end}>`,
])("a key is taken as mail left it, given or in a file: %j", async (key) => {
  const file = ["--file", fileOf(log.checkpoint())];
  const utf16 = Buffer.from(`\ufeff${key}`, "utf16le");
  for (const given of [key, key.trim().split(/\s+/), fileOf(key), fileOf(utf16)]) {
    expect(brief(await verdictFor(given, file))).toBe("verified");
  }
});

test("a key is not picked out of a file that names it, nor taken with a letter lost", async () => {
  const file = ["--file", fileOf(log.checkpoint())];
  for (const key of [fileOf({ verifier_key: log.key }), fileOf(`<pre>${log.key}</pre>`), `${start}\n${end.slice(1)}`]) {
    expect(brief(await verdictFor(key, file))).toBe("input key_malformed");
  }
  expect(brief(await verdictFor(log.key, log.key, file))).toBe("input bad_usage");
});

test("the wrong key is one line, however many bundles and files there are", async () => {
  const files = ["--file", fileOf(log.proof(8)), "--file", fileOf(log.checkpoint())];
  const { exit, stdout } = await run(new TestLog("other").key, "--from", folderOf(bundles), files);
  expect(exit).toBe(1);
  expect(stdout).toMatch(/^Failed\.\n\nProblems:\n {2}- \[wrong_key\] .*you have the wrong key.*\n$/);
});

test("a stranger among the key's own bundles or files is still named", async () => {
  const other = story(new TestLog("other"));
  const amongBundles = await verdictFor(log.key, "--from", folderOf([...bundles, other.bundles[0]]));
  expect(amongBundles.problems).toMatchObject([{ code: "wrong_key", message: expect.stringMatching(/^3\.json/) }]);
  const files = ["--file", fileOf(log.checkpoint()), "--file", fileOf(other.log.checkpoint(), "theirs")];
  expect((await verdictFor(log.key, files)).problems).toMatchObject([{ message: expect.stringContaining("theirs") }]);
});

test("the folder above the anchors names the one to give", async () => {
  const above = tempDir();
  for (const name of ["a", "anchors"]) mkdirSync(join(above, name));
  writeFileSync(join(above, "anchors", `0000000005-${"0".repeat(16)}.json`), JSON.stringify(bundles[0]));
  const { exit, problems } = await verdictFor(log.key, "--from", above, "--file", fileOf(log.proof(8)));
  expect([exit, problems]).toMatchObject([3, [{ code: "no_anchor", message: expect.stringContaining("“anchors”") }]]);
});
