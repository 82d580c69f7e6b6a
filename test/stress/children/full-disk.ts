// Runs with `folder` on a small file system of its own, which it fills.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { openMemory } from "../../../src/memory/open.js";
import { fill, input, say, textOf } from "./talk.js";

const { folder, elsewhere } = input();
const [path, ballast] = [join(folder, "memory.db"), join(folder, "ballast")];
const outcome = (promise) => promise.then(() => "done").catch((error) => error.code);

async function report(when, memory) {
  const write = await outcome(memory.remember(textOf(when)));
  let exported = 0;
  for await (const _ of memory.imports.records()) exported++;
  const { unlogged = false } = await memory.keys.backup(join(elsewhere, "data"), { keysTo: join(elsewhere, "keys") });
  say({ when, write, exported, unlogged, verified: (await memory.verify()).ok });
}

let memory = await openMemory({ path });
await memory.rememberMany(Array.from({ length: 50 }, (_, n) => ({ text: textOf(`${n}`) })));
fill(ballast);
await report("filled while open", memory);
await memory.close();
fill(ballast);
memory = await openMemory({ path });
await report("opened with a WAL", memory);
rmSync(ballast);
await report("freed", memory);
await memory.close();
fill(ballast);
memory = await openMemory({ path });
await report("opened with no WAL", memory);
await memory.close();
