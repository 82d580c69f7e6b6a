// A program that uses release 1, whose build is in the folder `dist`.
import { createWriteStream } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { pipeline } from "node:stream/promises";
import { pathToFileURL } from "node:url";
import { embedder, input, say, textOf } from "./talk.js";

const { dist, path, work, records, to } = input();
const load = (name) => import(pathToFileURL(join(dist, `${name}.js`)).href);
const BATCH = 1000;

/** Each batch has versions of keys, a derived record, corrections, holds and erasures. */
async function fill(memory) {
  for (let batch = 0; batch * BATCH < records; batch++) {
    const person = (n) => `person-${batch}-${n % 20}`;
    const drafts = Array.from({ length: BATCH }, (_, n) => ({
      text: textOf(`${batch} ${n}`),
      subject: person(n),
      source: `source-${n % 7}`,
      ...(n % 25 === 24 && { key: "city", object: `city ${n}` }),
    }));
    const ids = (await memory.rememberMany(drafts)).map(({ id }) => id);
    await memory.remember(textOf(`derived ${batch}`), { derivedFrom: [ids[batch % 20], ids[101]] });
    for (const id of ids.slice(40, 43)) await memory.correct(id, textOf(`corrected ${id}`), { reason: "It was wrong" });
    await memory.holds.place({ id: ids[5], matter: `Matter ${batch}` });
    await memory.holds.place({ subject: person(6) });
    if (batch % 2 === 1) await memory.holds.release({ subject: person(6) });
    for (const id of [ids[41], ids[68]]) await memory.forget(id);
    if (batch % 5 === 0) await memory.forgetSubject(person(batch % 10 === 0 ? 2 : 10));
  }
}

/** Makes each call that comes on standard input, and says how it went. */
async function obey(memory) {
  for await (const line of createInterface({ input: process.stdin })) {
    const [method, ...args] = JSON.parse(line);
    const call = async () => method.split(".").reduce((group, name) => group[name], memory)(...args);
    await call().then(
      (result) => say({ result }),
      ({ code, message }) => say({ code, message }),
    );
  }
}

const WORKS = {
  fill,
  obey,
  export: async (memory) =>
    pipeline((await load("migrate")).exportText(memory, { format: "jsonl" }), createWriteStream(to)),
};

try {
  const memory = await (await load("index")).openMemory({ path, ...(work === "fill" && { embedder }) });
  say({ opened: true });
  await WORKS[work](memory);
  await memory.close();
} catch ({ code, message }) {
  say({ code, message });
  process.exitCode = 1;
}
