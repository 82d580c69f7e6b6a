// @module-tag slow
import { existsSync, lstatSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { Replayer } from "../../../verify/log/replay.js";
import { decodeState, encodeState } from "../../../verify/monitor/state.js";
import { run } from "../../../verify/run.js";
import { DISK } from "../../../verify/ui/command-disk.js";
import { verify } from "../../../verify/ui/library.js";
import { tempDir } from "../../support/files.js";
import { brief, fileOf, folderOf } from "../support.js";
import { forkOf, sha, story, TestLog } from "../writer.js";
import { at, newState, putTiles } from "./support.js";

const NOW = "2026-03-02T13:00:00Z";
const { log, bundles } = story();

async function passed() {
  const [folder, state] = [folderOf(bundles), newState()];
  expect((await at(NOW, log.key, "--from", folder, "--state", state)).says).toBe("0 verified");
  return { folder, state, bytes: readFileSync(state) };
}

test("a damaged or foreign state is refused and left as it is", async () => {
  const { folder, state, bytes } = await passed();
  const flipped = (at) => Buffer.from(bytes).fill(bytes.at(at) ^ 1, at, at + 1);
  const summed = (body) => Buffer.concat([body, sha(body)]);
  const newer = summed(Buffer.from(bytes.subarray(0, -32)).fill("2", 16, 17));
  const damaged = ["", "{}", log.checkpoint(), bytes.subarray(0, -1), summed(bytes.subarray(0, -33)), summed(bytes)];
  const cases = [
    ...[...damaged, ...[0, 16, 60, bytes.length - 40, bytes.length - 1].map(flipped)].map((one) => [
      one,
      "state_damaged",
    ]),
    [newer, "state_foreign"],
    [bytes, "state_foreign", [new TestLog("store", "thief").key, "--from", folder]],
    [bytes, "state_foreign", [log.key, "--from", putTiles(tempDir(), log)]],
  ];
  for (const [contents, code, args = [log.key, "--from", folder]] of cases) {
    writeFileSync(state, contents);
    expect((await at(NOW, args, "--state", state)).says).toBe(`2 input ${code}`);
    expect(readFileSync(state)).toEqual(Buffer.from(contents));
  }
});

test.each([0, 1, 4095, 4096, 8193])(
  "what is remembered of %i entries comes back whole, beside followed keys",
  (size) => {
    const replay = new Replayer();
    const idOf = (seq) => seq.toString(16).padStart(32, "0");
    for (let seq = 0; seq < size; seq++) {
      const hash = Buffer.from(idOf(seq));
      const fields = seq
        ? { type: "record", status: "active", seal: { body: hash.toString("hex") } }
        : { type: "genesis" };
      replay.rules.admit({ seq, day: "2026-03-01", erased: 0, id: idOf(seq), ...fields });
      replay.tree.append(hash);
    }
    const kept = { replay, entries: size, sources: [] };
    const logs = [
      { key: "a", kept },
      { key: "b", succession: "text" },
      { key: "c", succession: "more", kept },
    ];
    const bytes = encodeState({ place: "folder", passedAt: 1, heardAt: 2, logs });
    const back = decodeState(bytes);
    expect(Buffer.from(encodeState(back))).toEqual(Buffer.from(bytes));
    const { tree, rules } = back.logs[2].kept.replay;
    for (const one of [tree, replay.tree]) one.append(sha("next"));
    expect(tree.rootAt(size + 1)).toEqual(replay.tree.rootAt(size + 1));
    expect([size === 0 || rules.knows(idOf(size - 1)), rules.knows(idOf(size))]).toEqual([true, false]);
  },
);

/** A run that reads the state, and is overtaken by a whole run over `other` before it looks at `mine`. */
async function overtaken(key, state, mine, other) {
  let first: Promise<unknown> | undefined;
  const slow = (path) => ({
    folder: DISK.folder(path).folder.map((file) => ({
      ...file,
      async read() {
        first ??= at(NOW, key, "--from", other, "--state", state);
        expect((await first).says).toBe("0 verified");
        return file.read();
      },
    })),
  });
  return brief(await run(key, { from: mine, state }, { ...DISK, folder: slow }));
}

test("of two runs at once, the slower is held against what the faster kept", async () => {
  const log = new TestLog().grow(9);
  const [short, long, forked] = [log.bundle(0, 5), log.bundle(0, 9), forkOf(3, 9).bundle(0, 9)].map((one) =>
    folderOf([one]),
  );
  const entriesIn = (state) => decodeState(readFileSync(state)).logs[0].kept.entries;
  for (const [mine, other, says] of [
    [long, short, "verified"],
    [short, long, "failed rollback"],
    [forked, long, "failed fork"],
  ]) {
    for (const hasPassedBefore of [false, true]) {
      const state = newState();
      if (hasPassedBefore) await at(NOW, log.key, "--from", folderOf([log.bundle(0, 3)]), "--state", state);
      expect([await overtaken(log.key, state, mine, other), entriesIn(state)]).toEqual([says, 9]);
      expect(readdirSync(dirname(state)).filter((name) => !name.endsWith(".fork"))).toEqual(["state"]);
    }
  }
});

test("a lock that a killed run left is waited for, and then broken", async () => {
  const { folder, state } = await passed();
  writeFileSync(`${state}.lock`, "");
  expect((await at(NOW, log.key, "--from", folder, "--state", state)).says).toBe("0 verified");
  expect(existsSync(`${state}.lock`)).toBe(false);
});

test("a link to the state stays a link, and one that leads nowhere is no first run", async () => {
  const { folder, state } = await passed();
  const [link, dangling] = [newState(), newState()];
  symlinkSync(state, link);
  symlinkSync(`${state}.gone`, dangling);
  expect((await at(NOW, log.key, "--from", folder, "--state", link)).says).toBe("0 verified");
  expect(lstatSync(link).isSymbolicLink()).toBe(true);
  expect((await at(NOW, log.key, "--from", folder, "--state", dangling)).says).toBe("2 input bad_path");
});

test("a run that cannot keep its state has not passed", async () => {
  // The name fits, and that of the temporary file beside it does not.
  const state = join(tempDir(), "s".repeat(240));
  const verdict = await at(NOW, log.key, "--from", folderOf(bundles), "--state", state);
  expect(verdict).toMatchObject({ says: "3 unchecked state_unwritten", checkpoint: null, proven: [] });
});

test("the library takes the state as bytes, and gives bytes on a pass alone", async () => {
  const kept = [];
  const check = async (shown) => {
    const state = { bytes: kept.at(-1), keep: (bytes) => void kept.push(bytes) };
    return brief(await verify(log.key, { from: shown, state }));
  };
  expect([await check(bundles.slice(0, 2)), await check(bundles), kept.length]).toEqual(["verified", "verified", 2]);
  expect([await check(bundles.slice(0, 2)), kept.length]).toEqual(["failed rollback", 2]);
  expect(brief(await verify(log.key, { from: bundles, state: kept[0] }))).toBe("input bad_usage");
});

test("options that would go unused, or mislead, are refused", async () => {
  const folder = folderOf(bundles);
  for (const args of [
    ["--file", fileOf(log.checkpoint()), "--state", newState()],
    ["--file", fileOf(log.checkpoint()), "--max-age", "1h"],
    ["--file", fileOf(log.checkpoint()), "--watch"],
    ["--from", folder, "--state", join(folder, "state.json")],
    ["--from", folder, "--interval", "1s"],
    ["--from", folder, "--watch", "--interval", "soon"],
    ["--from", "http://user:word@127.0.0.1/"],
    ...["26", "0h", "1.5h", "26 h", "1y"].map((span) => ["--from", folder, "--max-age", span]),
  ]) {
    expect([args, (await at(NOW, log.key, args)).says]).toEqual([args, "2 input bad_usage"]);
  }
});
