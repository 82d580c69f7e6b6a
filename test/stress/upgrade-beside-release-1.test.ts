// The real release 1 has the store open while this one upgrades it.
import { join } from "node:path";
import { expect, test } from "vitest";
import { formatOf } from "../formats/format-1.js";
import { tempDir } from "../support/files.js";
import { tempMemory } from "../support/memory.js";
import { textOf } from "./children/talk.js";
import { buildRelease1, historyHasRelease1 } from "./release-1.js";
import { allRecords, scaled } from "./support.js";

const TOO_NEW = { code: "format_too_new", message: expect.stringMatching(/has store format 2.+Upgrade/) };

test.runIf(scaled(historyHasRelease1(), true))(
  "it keeps each write that it acknowledged, and then can do no harm",
  async () => {
    const [release1, dir] = [buildRelease1(), tempDir()];
    const path = join(dir, "memory.db");
    const { child, said, until } = release1.start({ path, work: "obey" });
    let sent = 0;
    async function call(...words) {
      const place = ++sent;
      child.stdin.write(`${JSON.stringify(words)}\n`);
      await until(() => said.length > place);
      return said[place];
    }
    const { id } = (await call("remember", "Ann keeps bees", { subject: "ann" })).result;

    const acknowledged = ["Ann keeps bees"];
    async function writeOne() {
      const text = textOf(`${sent}`);
      const reply = await call("remember", text);
      if (reply.result) acknowledged.push(text);
      return reply;
    }
    async function writeUntilRefused() {
      let reply;
      do reply = await writeOne();
      while (reply.result);
      return reply;
    }
    await writeOne();
    const [refusal, { memory }] = await Promise.all([writeUntilRefused(), tempMemory({ path, onNotice() {} })]);
    expect([formatOf(path), refusal]).toEqual([2, TOO_NEW]);

    const calls = [
      ["recall", "bees"],
      ["get", id],
      ["forget", id],
      ["forgetSubject", "ann"],
      ["verify"],
      ["repair"],
      ["reindex"],
      ["keys.backup", join(dir, "backup"), { keysTo: join(tempDir(), "memory.keys") }],
      ["keys.panic", "forget everything", { wipeLocal: true }],
    ];
    for (const words of calls) expect(await call(...words), words[0]).toEqual(TOO_NEW);
    // Its rotation does not ask for the format, and fails on the tables.
    expect(await call("keys.rotate")).toHaveProperty("code");

    const newcomer = release1.start({ path, work: "obey" });
    expect([await newcomer.ended, newcomer.said]).toEqual([1, [TOO_NEW]]);
    for (const reader of [memory, (await tempMemory({ path })).memory]) {
      expect((await allRecords(reader)).map(({ text }) => text)).toEqual(acknowledged);
      expect((await reader.verify()).problems).toEqual([]);
    }
  },
);
