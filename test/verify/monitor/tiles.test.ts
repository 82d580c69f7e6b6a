// @module-tag slow
import { existsSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { tempDir } from "../../support/files.js";
import { tempMemory } from "../../support/memory.js";
import { verdictFor } from "../support.js";
import { forkOf, TestLog } from "../writer.js";
import { at, heartbeat, newState, put, putTiles, tileOf } from "./support.js";

const NOW = "2026-03-02T13:00:00Z";
const log = new TestLog().grow(600);

/** A static web server on loopback, which has the folder under /log. */
async function site(folder) {
  const served = { asked: [], status: undefined, url: "" };
  const server = createServer(({ url }, response) => {
    const path = join(folder, url.replace("/log/", ""));
    served.asked.push(url.replace("/log/", ""));
    if (served.status || !existsSync(path)) response.writeHead(served.status ?? 404).end();
    else response.end(readFileSync(path));
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => server.close().closeAllConnections());
  return Object.assign(served, { url: `http://127.0.0.1:${server.address().port}/log` });
}

async function watching(size) {
  const [folder, state] = [putTiles(tempDir(), log, size), newState()];
  const run = (...more) => at(NOW, log.key, "--from", folder, "--state", state, ...more);
  expect((await run()).says).toBe("0 verified");
  return { folder, run };
}

test("the tiles and the heartbeat that a memory writes verify, with and without a state", async () => {
  const [{ memory }, folder, state] = [await tempMemory(), tempDir(), newState()];
  for (const text of ["Likes tea.", "Lives in Ghent."]) {
    await memory.remember(text);
    const { size } = await memory.l3.tiles(folder, { heartbeat: true });
    for (const more of [[], ["--state", state, "--max-age", "1h"]]) {
      const verdict = await verdictFor(memory.verifierKey, "--from", folder, more);
      expect(verdict).toMatchObject({
        exit: 0,
        place: "tiles",
        checked: { entries: size },
        anchors: [{ size }, { size }],
      });
    }
  }
});

test("from a URL, a monitor fetches only the tiles with new entries, and a full one in place of a partial", async () => {
  const folder = putTiles(tempDir(), log, 300);
  const [served, state] = [await site(folder), newState()];
  async function tilesFetched(entries) {
    served.asked.length = 0;
    expect(await at(NOW, log.key, "--from", served.url, "--state", state)).toMatchObject({
      ok: true,
      checked: { entries },
    });
    expect(served.asked.slice(0, 3)).toEqual(["log.succession", "heartbeat.json", "checkpoint"]);
    return served.asked.slice(3).map((path) => path.replace("tile/entries/", ""));
  }
  expect(await tilesFetched(300)).toEqual(["000", "001.p/44"]);
  expect(await tilesFetched(300)).toEqual([]);
  putTiles(folder, log, 600);
  put(folder, "checkpoint", log.checkpoint(400));
  expect(await tilesFetched(400)).toEqual(["001.p/144", "001"]);
  put(folder, "checkpoint", log.checkpoint(512));
  expect(await tilesFetched(512)).toEqual(["001"]);
  put(folder, "checkpoint", log.checkpoint(600));
  expect(await tilesFetched(600)).toEqual(["002.p/88"]);
  served.status = 451;
  expect((await at(NOW, log.key, "--from", served.url)).says).toBe("3 unchecked tiles_unreachable");
});

const edited = (seq) => log.texts.slice(0, 20).with(seq, log.texts[seq].replace("active", "held"));
test.each([
  ["a smaller checkpoint", "1 failed rollback", (folder) => putTiles(folder, log, 8)],
  ["a smaller history", "1 failed fork", (folder) => putTiles(folder, forkOf(3, 8))],
  ["another history of the same size", "1 failed fork", (folder) => putTiles(folder, forkOf(3, 10))],
  ["a larger history", "1 failed fork", (folder) => putTiles(folder, forkOf(3, 20))],
  [
    "a heartbeat of another history",
    "1 failed fork",
    (folder) => put(folder, "heartbeat.json", forkOf(3, 7).bundle(0, 7, { end: 0 })),
  ],
  [
    "a heartbeat that is redated",
    "1 failed bundle_signature_invalid",
    (folder) => put(folder, "heartbeat.json", { ...heartbeat(log, "2026-03-01", 10, 0), created_at: "2026-03-02" }),
  ],
  ["another key's checkpoint", "1 failed wrong_key", (folder) => putTiles(folder, new TestLog("other").grow(20))],
  ["no checkpoint", "3 unchecked no_anchor", (folder) => rmSync(join(folder, "checkpoint"))],
  [
    "no tile",
    "3 unchecked tile_missing",
    (folder) => rmSync(join(putTiles(folder, log, 20), "tile"), { recursive: true }),
  ],
  ...[
    ["an edited entry", "1 failed entry_edited", tileOf(edited(12))],
    ["an edited last entry", "1 failed entry_edited", tileOf(edited(19))],
    ["a tile that is cut short", "1 failed tile_malformed", tileOf(log.texts.slice(0, 20)).subarray(0, -1)],
    ["a tile with an entry too many", "1 failed tile_malformed", tileOf(log.texts.slice(0, 21))],
  ].map(([what, says, tile]) => [
    what,
    says,
    (folder) => put(putTiles(folder, log, 20), "tile/entries/000.p/20", tile),
  ]),
])("%s: %s", async (_, says, change) => {
  const { folder, run } = await watching(10);
  change(folder);
  expect((await run()).says).toBe(says);
});

test("a history that was changed in a tile which is not read again fails, and with that tile is a fork", async () => {
  const { folder, run } = await watching(300);
  rmSync(join(putTiles(folder, forkOf(3, 310)), "tile/entries/000"));
  expect((await run()).says).toBe("1 failed entry_edited");
  putTiles(folder, forkOf(3, 310));
  expect(await run()).toMatchObject({
    says: "1 failed fork",
    problems: [{ evidence: expect.arrayContaining([log.checkpoint(300)]) }],
  });
});

test("silence counts from the heartbeat's day or the last entry's, and an older heartbeat is a rollback", async () => {
  const { folder, run } = await watching(10);
  expect((await run("--max-age", "13h")).says).toBe("0 verified");
  expect((await run("--max-age", "12h")).says).toBe("1 failed silence");
  // As a reader finds it between the writing of the checkpoint and that of the heartbeat.
  put(folder, "heartbeat.json", heartbeat(log, "2026-03-02", 8, 0));
  expect((await run("--max-age", "1h")).says).toBe("0 verified");
  put(folder, "heartbeat.json", heartbeat(log, "2026-03-02", 10, 0));
  expect((await run("--max-age", "1h")).says).toBe("0 verified");
  put(folder, "heartbeat.json", heartbeat(log, "2026-03-01", 10, 0));
  expect((await run()).says).toBe("1 failed rollback");
});

test("a checkpoint that is put back is a rollback, although the newer heartbeat stays", async () => {
  const { folder, run } = await watching(20);
  put(folder, "heartbeat.json", heartbeat(log, "2026-03-02", 20, 0));
  expect((await run()).says).toBe("0 verified");
  putTiles(folder, log, 10);
  expect((await run()).says).toBe("1 failed rollback");
});
