// Writes, recalls and forgets beside others, and says what it was promised.
import assert from "node:assert/strict";
import { once } from "node:events";
import { facadeOver } from "../../../src/memory/memory.js";
import { openContext } from "../../../src/memory/open.js";
import { input, SMALL_SEGMENTS, say, textOf } from "./talk.js";

const { path, name, turns } = input();
const memory = facadeOver(await openContext({ path }, SMALL_SEGMENTS));
say("ready");
await once(process.stdin.resume(), "end");

const recalled = async (text) => (await memory.recall(text)).map(({ id }) => id);
for (let turn = 0; turn < turns; turn++) {
  const text = textOf(`${name} ${turn}`);
  const { id } = await memory.remember(text, { subject: `person ${turn % 3}` });
  assert.ok((await recalled(text)).includes(id));
  if (turn % 3 === 1) {
    assert.deepEqual((await memory.forget(id)).erased, [id]);
    assert.ok(!(await recalled(text)).includes(id));
  } else say({ kept: id });
  if (turn % 4 === 0) say({ kept: (await memory.remember(`Now ${text}`, { key: "shared", object: text })).id });
}
say({ checkpoint: await memory.checkpoint() });
await memory.close();
