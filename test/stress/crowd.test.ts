import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { tempMemory } from "../support/memory.js";
import { allRecords, bundleChild, NO_HURRY, scaled, startChild } from "./support.js";

test(
  "eight processes that write, recall and forget at once lose nothing, meet no lock error, and share one log",
  async () => {
    const { memory, path } = await tempMemory();
    const neighbour = bundleChild("neighbour");
    const crowd = Array.from({ length: 8 }, (_, name) => startChild(neighbour, { path, name, turns: scaled(12, 200) }));
    await Promise.all(crowd.map(({ until }) => until((said) => said.includes("ready"))));
    for (const { child } of crowd) child.stdin.end();
    expect(await Promise.all(crowd.map(({ ended }) => ended))).toEqual(Array(8).fill(0));

    const said = crowd.flatMap((each) => each.said);
    const records = await allRecords(memory);
    expect(records.map(({ id }) => id).sort()).toEqual(said.flatMap(({ kept }) => kept ?? []).sort());
    expect(records.filter(({ key, status }) => key === "shared" && status === "active")).toHaveLength(1);
    const checkpoints = said.flatMap(({ checkpoint }) => checkpoint ?? []);
    expect(checkpoints).toHaveLength(8);
    for (const since of checkpoints) expect((await memory.verify({ since })).problems).toEqual([]);
  },
  NO_HURRY,
);

test(
  "another process writes and forgets between the batches of a large import",
  async () => {
    const { memory, path } = await tempMemory();
    const load = scaled({ count: 200, batchSize: 10, stallMs: 400 }, { count: 30_000, stallMs: 0 });
    const { said, ended, until } = startChild(bundleChild("importer"), { path, ...load });
    await until(() => said.length > 0);
    let status;
    ended.then((value) => (status = value));
    let written = 0;
    while (status === undefined) {
      const [, { id }] = await memory.rememberMany([{ text: `Kept ${written++}` }, { text: "Passing" }]);
      expect((await memory.forget(id)).erased).toEqual([id]);
      await sleep(100);
    }
    expect([status, said.at(-1)]).toEqual([0, { imported: load.count }]);

    const order = (await allRecords(memory)).map(({ source }) => (source === "import" ? "i" : "w")).join("");
    expect(order).toHaveLength(load.count + written);
    expect(order.match(/iw+(?=i)/g)?.length).toBeGreaterThanOrEqual(2);
    expect((await memory.verify()).problems).toEqual([]);
  },
  NO_HURRY,
);
