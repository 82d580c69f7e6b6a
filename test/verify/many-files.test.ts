import { setImmediate } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { describe, expect, test } from "vitest";
import { check } from "../../verify/check.js";
import { disclosureOf, reportOf } from "./documents.js";
import { asFile, brief, fileOf, folderOf, run, verdictFor } from "./support.js";
import { forkOf, story, TestLog, witness } from "./writer.js";

const { log, bundles } = story();
const asFlags = (paths) => paths.flatMap((path) => ["--file", path]);
const briefs = ({ files }) => files.map(brief);
const together = (key, ...files) => check({ key, files: files.map((file) => asFile(file)) });

test("each file gets the result that it would get alone, under its name", async () => {
  const paths = [log.checkpoint(5), log.proof(8), disclosureOf(log, 3)].map((file) => fileOf(file));
  const all = await verdictFor(log.key, asFlags(paths));
  expect([all.exit, all.file]).toEqual([0, undefined]);
  for (const [i, name] of paths.entries()) {
    const { exit: _, files, ...alone } = await verdictFor(log.key, "--file", name);
    expect(all.files[i]).toEqual({ name, ...alone });
    expect(files).toEqual([all.files[i]]);
  }
});

test("a bad file neither hides nor passes another, in any order, and the exit status is the worst", async () => {
  const files = {
    verified: fileOf(log.proof(8)),
    "failed inclusion_failed": fileOf(log.proof(8).replace("index 8", "index 9")),
    "input bad_path": "no-such-file",
    "input file_unknown": fileOf("Dear auditor,"),
    "unchecked anchors_behind": fileOf(story().log.grow(15).checkpoint()),
  };
  const exitOf = (results) => [1, 2, 3].find((_, i) => results.join().includes(["failed ", "input", "unchecked"][i]));
  const from = ["--from", folderOf(bundles)];
  for (const one of Object.keys(files)) {
    for (const other of Object.keys(files)) {
      const flags = asFlags([files[one], files[other]]);
      const verdict = await verdictFor(log.key, from, flags);
      expect([verdict.exit, ...briefs(verdict)]).toEqual([exitOf([one, other]) ?? 0, one, other]);
    }
  }
  const { stdout } = await run(log.key, from, asFlags([files["input bad_path"], files.verified]));
  expect(stdout).toMatch(/^Bad input\..*\nBad input, "no-such-file":\n.*\nVerified, ".*Proven: Entry 8/s);
});

test("no file passes beside anchors that do not", async () => {
  const files = asFlags([log.checkpoint(5), log.proof(3, 5)].map((file) => fileOf(file)));
  const verdict = await verdictFor(log.key, "--from", folderOf([...bundles, "{"]), files);
  expect(briefs(verdict)).toEqual(["failed not_a_bundle", "failed not_a_bundle"]);
  expect(verdict.files.flatMap(({ proven }) => proven)).toEqual([]);
});

test("nor beside a monitor's alarm", async () => {
  const verdict = await verdictFor(
    log.key,
    "--from",
    folderOf(bundles),
    "--max-age",
    "1h",
    "--file",
    fileOf(log.proof(3)),
  );
  expect([brief(verdict), ...briefs(verdict)]).toEqual(["failed silence", "failed silence"]);
});

test("a file on which the verifier breaks down hides no other", async () => {
  const breaking = { ...asFile(log.proof(3)), read: () => Promise.reject(new RangeError("Out of memory")) };
  const verdict = await check({ key: log.key, files: [breaking, asFile(log.proof(8).replace("index 8", "index 9"))] });
  expect([verdict.status, ...briefs(verdict)]).toEqual([
    "failed",
    "unchecked internal_error",
    "failed inclusion_failed",
  ]);
});

test("the anchors are read once, and a file is done with before the next is read", async () => {
  const events = [];
  const watched = (value, name) => {
    const file = asFile(value, name);
    return { ...file, read: () => events.push(name) && file.read().finally(() => events.push(`${name} read`)) };
  };
  const files = [watched(log.proof(2), "a"), watched(log.proof(3), "b")];
  const verdict = await check({ key: log.key, folders: [{ folder: [watched(log.bundle(0, 14), "bundle")] }], files });
  expect([verdict.ok, ...events]).toEqual([true, "bundle", "bundle read", "a", "a read", "b", "b read"]);
});

test("nothing holds on to a file's bytes once it is checked", async () => {
  setFlagsFromString("--expose-gc");
  const collect = runInNewContext("gc");
  setFlagsFromString("--no-expose-gc");
  const [handedOut, stillHeld] = [[], []];
  const files = [reportOf(log), disclosureOf(log, 3), log.proof(3), log.checkpoint()].map((value) => ({
    ...asFile(value),
    async read() {
      // A WeakRef keeps its target until the turn ends.
      await setImmediate();
      collect();
      stillHeld.push(handedOut.filter((bytes) => bytes.deref()).length);
      const bytes = new Uint8Array(await asFile(value).read());
      handedOut.push(new WeakRef(bytes.buffer));
      return bytes;
    },
  }));
  expect(brief(await check({ key: log.key, files }))).toBe("verified");
  expect(stillHeld).toEqual([0, 0, 0, 0]);
});

test("with no anchors, each file's own checkpoint must be cosigned", async () => {
  const { key, cosign } = witness("w.example");
  const files = asFlags([fileOf(cosign(log.checkpoint())), fileOf(log.checkpoint(5))]);
  expect(briefs(await verdictFor(log.key, files, "--witness", key))).toEqual(["verified", "unchecked quorum_not_met"]);
});

test("--entry cannot say which of several proofs it belongs to", async () => {
  const files = asFlags([fileOf(log.proof(8)), fileOf(log.proof(2))]);
  expect(brief(await verdictFor(log.key, files, "--entry", fileOf(log.texts[8])))).toBe("input bad_usage");
});

describe("files that each verify alone are a fork if they give", () => {
  const [one, other] = [new TestLog().grow(12), forkOf(5, 14)];

  test.each([
    ["two roots for one size", one.checkpoint(9), other.proof(1, 9)],
    ["two entries for one position", one.proof(7), other.proof(7)],
    ["two entries for one position, in a document", one.proof(7), disclosureOf(other, 7)],
    ["two roots for the first 8 entries, within their proofs", disclosureOf(one, 1), disclosureOf(other, 13)],
  ])("%s", async (_, first, second) => {
    expect([brief(await together(one.key, first)), brief(await together(one.key, second))]).toEqual([
      "verified",
      "verified",
    ]);
    const verdict = await together(one.key, first, one.checkpoint(3), second);
    expect(briefs(verdict)).toEqual(["failed fork", "failed fork", "failed fork"]);
    const signed = await Promise.all(verdict.problems[0].evidence.map((note) => together(one.key, note)));
    expect(signed.map(brief)).toEqual(["verified", "verified"]);
  });

  test("and files of one log never are", async () => {
    const files = [5, 8, 9, 12].flatMap((size) => {
      const then = new TestLog().grow(size);
      return [then.checkpoint(), then.proof(4), disclosureOf(then, 1), disclosureOf(then, size - 1)];
    });
    expect(brief(await together(one.key, ...files))).toBe("verified");
  });
});
