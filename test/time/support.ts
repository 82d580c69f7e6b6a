import { readdirSync } from "node:fs";
import { join } from "node:path";
import { fill } from "../anchor/support.js";
import { authority } from "../support/authority.js";
import { tempDir } from "../support/files.js";
import { tempMemory, testClock } from "../support/memory.js";

/** A store and an authority that share a clock, and a folder. `next` lets an hour pass, and writes a record. */
export async function timedStore(options = {}) {
  const clock = testClock("2026-03-01T08:00:00Z");
  const opened = await tempMemory({ clock, ...options });
  const { memory } = opened;
  async function next() {
    clock.advance(3_600_000);
    return (await fill(memory, 1))[0].id;
  }
  const [id, tsa] = [await next(), await authority({ clock })];
  return { ...opened, clock, id, next, tsa, l3: memory.l3, key: memory.verifierKey, to: tempDir() };
}

export const tokensIn = (folder) =>
  readdirSync(folder)
    .filter((name) => name.endsWith(".tsr"))
    .sort()
    .map((name) => join(folder, name));

/** What a token is over. */
export const signedText = (note) => note.slice(0, note.indexOf("\n\n") + 1);

export const hoursOf = (timestamps) => timestamps.map(({ time }) => time.slice(11, 13));
