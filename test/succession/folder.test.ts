import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { LIMITS } from "../../verify/core/limits.js";
import { verify } from "../../verify/ui/command-library.js";
import { verdictOn } from "../anchor/support.js";
import { tempDir } from "../support/files.js";
import { newState, put } from "../verify/monitor/support.js";
import { TestLog, witness } from "../verify/writer.js";
import {
  addTo,
  folderOf,
  OWNER,
  ownersLog,
  replace,
  replacement,
  SECOND,
  successorOf,
  THIEF,
  thiefsLog,
} from "./statements.js";

const follow = (log, [first, ...more], ...flags) =>
  verdictOn(first, log.key, "--follow", ...more.flatMap((folder) => ["--from", folder]), ...flags);
const outcome = ({ exit, codes, verifier_key: key }) => [exit, ...codes, key];
const empty = (folder) => readdirSync(folder).map((name) => rmSync(join(folder, name)));

function fileOf(text) {
  const folder = tempDir();
  put(folder, "file.txt", text);
  return join(folder, "file.txt");
}

function succeed(old, name, by, options = {}) {
  const { log, statement } = successorOf(old, name, by, options);
  return { log, statement, folder: folderOf(log.bundle(0, 3), statement) };
}

/** The owner has anchored six entries of eight, and a monitor has seen them. */
async function watched() {
  const [owner, state] = [ownersLog(), newState()];
  const old = folderOf(owner.bundle(0, 2), owner.bundle(2, 6));
  expect((await verdictOn(old, owner.key, "--state", state)).exit).toBe(0);
  return { owner, old, state, heir: succeed(owner, "heir", OWNER, { anchored: [6] }) };
}

test("a folder alone never proves a succession, and a monitor's earlier state does", async () => {
  const { owner, old, state, heir } = await watched();
  for (const flags of [[], ["--state", newState()]]) {
    const verdict = await follow(owner, [old, heir.folder], ...flags);
    expect(outcome(verdict)).toEqual([3, "succession_unproven", null]);
    expect(verdict.successions).toMatchObject([{ new: heir.log.key, proven_by: null }]);
  }
  const alone = await follow(owner, [addTo(old, heir.statement)], "--state", state);
  expect([outcome(alone), alone.problems[0].message]).toEqual([
    [3, "successor_unseen", null],
    expect.stringContaining(heir.log.key),
  ]);
  expect(await verdictOn(old, owner.key, "--state", state)).toMatchObject({ exit: 1, codes: ["succeeded"] });
  expect(outcome(await follow(owner, [heir.folder], "--state", state))).toEqual([0, heir.log.key]);

  addTo(heir.folder, heir.log.grow(5).bundle(3, 5));
  const later = await follow(owner, [old, heir.folder], "--state", state);
  expect([outcome(later), later.monitor.new.entries]).toEqual([[0, heir.log.key], 2]);
  empty(heir.folder);
  expect((await follow(owner, [old, heir.folder], "--state", state)).codes).toEqual(["rollback"]);
});

test.each([0, 2, 5, 6])("a thief who shares %i entries, and replaces every file, is refused", async (shared) => {
  const { owner, old, state, heir } = await watched();
  const thief = thiefsLog(shared);
  const usurper = succeed(thief, "thief's", THIEF);
  empty(old);
  addTo(old, thief.bundle(0, 10), usurper.statement);
  expect(outcome(await follow(owner, [old, usurper.folder]))).toEqual([3, "succession_unproven", null]);
  expect(outcome(await follow(owner, [old, usurper.folder, heir.folder]))).toEqual([1, "succession_rivals", undefined]);
  expect((await follow(owner, [old, usurper.folder], "--state", state)).codes).toEqual(["succession_refused"]);
  expect((await follow(owner, [old, usurper.folder], "--since", fileOf(owner.checkpoint(6)))).exit).not.toBe(0);
  const verdict = await follow(owner, [old, usurper.folder, heir.folder], "--state", state);
  expect([outcome(verdict), verdict.successions[0].set_aside]).toEqual([
    [0, heir.log.key],
    { anchors: 1, successions: 1 },
  ]);
});

test("a monitor that passed the thief's anchors still follows the owner, and one that saw no commitment follows nobody", async () => {
  const { owner, old, state, heir } = await watched();
  expect((await verdictOn(addTo(old, thiefsLog(6).bundle(6, 10)), owner.key, "--state", state)).exit).toBe(0);
  const verdict = await follow(owner, [heir.folder], "--state", state);
  expect([outcome(verdict), verdict.successions[0].set_aside.anchors]).toEqual([[0, heir.log.key], 1]);

  const [early, folder, thief] = [newState(), folderOf(owner.bundle(0, 2)), thiefsLog(2)];
  await verdictOn(folder, owner.key, "--state", early);
  const usurper = succeed(thief, "thief's", THIEF);
  addTo(folder, thief.bundle(2, 10));
  expect(outcome(await follow(owner, [folder, usurper.folder], "--state", early))).toEqual([
    3,
    "succession_unproven",
    null,
  ]);
});

test("the evidence of the old key's fork holds a monitor up only until that key is succeeded", async () => {
  const { owner, old, state, heir } = await watched();
  expect((await verdictOn(addTo(old, thiefsLog(2).bundle(2, 6)), owner.key, "--state", state)).codes).toEqual(["fork"]);
  const forked = new TestLog("heir").grow(3);
  const withFork = addTo(succeed(owner, "heir", OWNER, { anchored: [6] }).folder, forked.bundle(0, 3));
  expect((await follow(owner, [old], "--state", state)).codes).toEqual(["fork"]);
  expect(outcome(await follow(owner, [old, heir.folder], "--state", state))).toEqual([0, heir.log.key]);
  expect(readFileSync(`${state}.fork-of-log-0`, "utf8")).toContain(owner.origin);
  for (const folder of [withFork, heir.folder]) {
    expect((await follow(owner, [folder], "--state", state)).codes).toContain("fork");
  }
});

test("a named witness or a kept checkpoint proves the first commitment, beside the thief's bundles", async () => {
  const [owner, thief, named] = [ownersLog(), thiefsLog(0), witness("witness.example")];
  function cosigned(bundle) {
    bundle.log.checkpoint = named.cosign(bundle.log.checkpoint);
    return bundle;
  }
  const [heir, usurper] = [successorOf(owner, "heir", OWNER), successorOf(thief, "thief's", THIEF)];
  const [own, his] = [heir, usurper].map(({ log, statement }) => folderOf(cosigned(log.bundle(0, 3)), statement));
  const old = folderOf(owner.bundle(0, 2), cosigned(owner.bundle(2, 6)), thief.bundle(0, 10));
  for (const [flags, by] of [
    [["--witness", named.key], "witness"],
    [["--since", fileOf(owner.checkpoint(6))], "since"],
  ]) {
    const verdict = await follow(owner, [old, his, own], ...flags);
    expect([outcome(verdict), verdict.successions[0].proven_by]).toEqual([[0, heir.log.key], by]);
    expect((await follow(owner, [old, his], ...flags)).codes).toEqual(["succession_refused"]);
    expect((await follow(owner, [folderOf(thief.bundle(0, 10)), his], ...flags)).codes).toEqual([
      "succession_unproven",
    ]);
  }
  // What was fixed before the commitment says nothing of it.
  const forked = thiefsLog(2);
  const folders = [
    folderOf(cosigned(owner.bundle(0, 2, { first: 2 })), forked.bundle(2, 10, { first: 0 })),
    succeed(forked, "forked", THIEF).folder,
  ];
  expect((await follow(owner, folders, "--witness", named.key)).codes).toContain("succession_unproven");
});

test("a replaced successor key is refused, although the thief leaves its replacement out or signs another", async () => {
  const { owner, old, state } = await watched();
  const statement = replace(owner, OWNER, SECOND);
  expect((await verdictOn(addTo(old, owner.bundle(6, 10)), owner.key, "--state", state)).exit).toBe(0);
  const [byOld, byThief, heir] = [succeed(owner, "a", OWNER), succeed(owner, "b", THIEF), succeed(owner, "c", SECOND)];
  addTo(byThief.folder, replacement(owner, OWNER, THIEF));
  for (const { folder } of [byOld, byThief]) {
    expect((await follow(owner, [folder], "--state", state)).codes).toEqual(["succession_refused"]);
  }
  const folders = [byOld.folder, byThief.folder, addTo(heir.folder, statement)];
  expect(outcome(await follow(owner, folders, "--state", state))).toEqual([0, heir.log.key]);
});

test("two successions by one successor key are rivals, until a monitor has followed one", async () => {
  const { owner, state, heir } = await watched();
  const both = [succeed(owner, "rival", OWNER).folder, heir.folder];
  expect((await follow(owner, both, "--state", state)).codes).toEqual(["succession_rivals"]);
  await follow(owner, [heir.folder], "--state", state);
  const verdict = await follow(owner, both, "--state", state);
  expect([outcome(verdict), verdict.successions[0].set_aside.successions]).toEqual([[0, heir.log.key], 1]);
});

test("a file of either key is checked, and the old key's only within what the succession vouches for", async () => {
  const { owner, old, state, heir } = await watched();
  const thief = thiefsLog(6);
  addTo(old, thief.bundle(6, 7));
  const codesOf = async (text, folders = [old, heir.folder]) =>
    (await follow(owner, folders, "--state", state, "--file", fileOf(text))).codes;
  for (const text of [heir.log.proof(1), owner.proof(1, 5), owner.proof(7, 8)]) expect(await codesOf(text)).toEqual([]);
  expect(await codesOf(thief.proof(1, 9))).toEqual(["signed_after_succession"]);
  expect(await codesOf(thief.checkpoint(8))).toEqual(["signed_after_succession"]);
  expect(await codesOf(thief.checkpoint(7))).toEqual(["not_anchored"]);
  expect(await codesOf(thiefsLog(2).checkpoint(5))).toEqual(["signed_after_succession"]);
  expect(await codesOf(thiefsLog(2).checkpoint(5), [heir.folder])).toEqual(["not_anchored"]);
  expect(await codesOf(new TestLog("other").grow(2).checkpoint())).toEqual(["wrong_key"]);
});

test("a folder that no succession leads to is never passed over", async () => {
  const { owner, old, state, heir } = await watched();
  const folders = [old, folderOf(heir.log.bundle(0, 3))];
  expect(outcome(await follow(owner, folders, "--state", state))).toEqual([3, "succession_missing", null]);
  expect((await verdictOn(old, owner.key, "--from", heir.folder)).codes).toEqual(["bad_usage"]);
});

test("a succession file is read as people save it, and any other is named", async () => {
  const { owner, old, state, heir } = await watched();
  const [path, before] = [join(old, "a.succession"), readFileSync(state)];
  const utf16 = Buffer.from(`\ufeff${heir.statement}\r\n`, "utf16le");
  for (const bytes of [`\ufeff${heir.statement}\r\n\r\n`, utf16, Buffer.from(utf16).swap16()]) {
    writeFileSync(path, bytes);
    const from = [old, folderOf(heir.log.bundle(0, 3))];
    const verdict = await verify(owner.key, { from, follow: true, state: { bytes: before, keep() {} } });
    expect(verdict.verifier_key).toBe(heir.log.key);
  }
  for (const [bytes, code] of [
    ["", "format_unsupported"],
    ['{"format":"memseal-successor-key/1"}', "format_unsupported"],
    [" ".repeat(LIMITS.successionBytes + 1), "too_large"],
  ]) {
    writeFileSync(path, bytes);
    expect((await verdictOn(old, owner.key)).codes).toEqual([code]);
  }
});

test("statements and their files have limits", async () => {
  const owner = ownersLog();
  const { statement } = successorOf(owner, "heir", OWNER, { anchored: Array(7).fill(2) });
  expect(statement.length).toBeGreaterThan(LIMITS.statementBytes);
  expect((await follow(owner, [folderOf(owner.bundle(0, 8), statement)])).verifier_key).toBe(owner.key);
  const from = Array.from({ length: LIMITS.successionFiles + 1 }, (_, i) => ({ name: `${i}.succession`, content: "" }));
  expect((await verify(owner.key, { from })).problems).toMatchObject([{ code: "too_large" }]);
  const many = from.map((_, i) => `memseal-succession/1;${i}\n`).join("");
  expect((await follow(owner, [folderOf(owner.bundle(0, 8), many)])).codes).toEqual(["too_large"]);
});

test("a line of successors has a limit", { tags: "slow" }, async () => {
  const first = new TestLog().grow(1);
  const statements = [];
  for (let log = first; statements.length <= LIMITS.successions; ) {
    const next = successorOf(log, `log ${statements.length}`, undefined);
    statements.push(next.statement);
    log = next.log;
  }
  expect((await follow(first, [folderOf(...statements)])).codes).toEqual(["too_large"]);
});
