// Keeps the store open, and reads or writes from each "go" on its input until the next "rest".
import assert from "node:assert/strict";
import crypto from "node:crypto";
import { syncBuiltinESMExports } from "node:module";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { openEither, purgeOf } from "./keyed-store.js";
import { input, say, textOf } from "./talk.js";

const { place, role, lasting } = input();
let open = await openEither(place);

const { scryptSync } = crypto;
crypto.scryptSync = (...given) => {
  say({ ranScrypt: true });
  return scryptSync(...given);
};
syncBuiltinESMExports();

const TURN = {
  async writer(turn) {
    const { memory, store } = open;
    const text = textOf(`bystander ${turn}`);
    const { id } = await memory.remember(text);
    say({ kept: text });
    assert.equal((await memory.get(id)).text, text);
    if (turn % 2) return;
    const { purged } = await memory.forget(id);
    say({ erased: text, purged: purged && purgeOf(id, place, store) });
  },
  async reader() {
    assert.equal((await open.memory.recall(lasting))[0].text, lasting);
    assert.ok((await open.memory.context(lasting)).text.includes(lasting));
  },
};

/** The next move may come while the store is being opened. */
async function reopen(tries = 10) {
  try {
    return await openEither(place);
  } catch (error) {
    if (tries === 0 || !["key_provider_unused", "keyring_missing"].includes(error.code)) throw error;
    return reopen(tries - 1);
  }
}

let turns = 0;
async function takeTurn() {
  try {
    await TURN[role](turns++);
    say({ tookTurn: role });
  } catch (error) {
    const isLockedOut = error.code === "keys_changed" && error.message.includes("Open the store again");
    if (!isLockedOut) throw error;
    say({ lockedOut: true });
    await open.memory.close();
    open = await reopen();
    await takeTurn();
  }
}

let [isGoing, going] = [false, undefined];
async function go() {
  for (isGoing = true; isGoing; await sleep(60)) await takeTurn();
}

say({ isResting: true });
for await (const order of createInterface({ input: process.stdin })) {
  if (order === "go") going = go();
  else {
    isGoing = false;
    await going;
    // So that it has met whatever the kill left.
    await takeTurn();
    say({ isResting: true });
  }
}
await open.memory.close();
