// Runs with `folder` on a small file system of its own. Opens a store of format 1 there with more and more room.
import { cpSync, readFileSync, rmSync, statSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { openMemory } from "../../../src/memory/open.js";
import { fill, input, say } from "./talk.js";

const { folder, from, passphrase } = input();
const [store, ballast] = [join(folder, "store"), join(folder, "ballast")];
const path = join(store, "memory.db");
const USER_VERSION = 60;

async function visit() {
  const memory = await openMemory({ path, passphrase, onNotice() {} });
  let exported = 0;
  for await (const _ of memory.imports.records()) exported++;
  const { problems } = await memory.verify();
  await memory.close();
  return { problems, exported, format: readFileSync(path).readUInt32BE(USER_VERSION) };
}

for (let room = 0; room <= 2 ** 19; room += 2 ** 14) {
  cpSync(from, store, { recursive: true });
  fill(ballast);
  truncateSync(ballast, statSync(ballast).size - room);
  const cramped = await visit();
  rmSync(ballast);
  say({ room, cramped, freed: await visit() });
  rmSync(store, { recursive: true });
}
