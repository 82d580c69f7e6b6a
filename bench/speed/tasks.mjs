// One measurement in a process of its own: node tasks.mjs TASK SIDE FOLDER SIZE DIST. Prints its figures as JSON.
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { openBaseline } from "./baseline.mjs";
import { DIMENSION, embed, queriesFor, recordAt, recordsFrom, STOP_WORDS, wordsOf } from "./text.mjs";

const [task, side, folder, sizeText, dist] = process.argv.slice(2);
const size = Number(sizeText);
const BATCH = 10_000;
const CALLERS = 32;
const QUERIES = 60;
const WARM_UP_MS = 2000;

async function open(options = {}) {
  if (side === "baseline") return openBaseline(join(folder, "baseline.db"));
  const { openMemory } = await import(pathToFileURL(join(dist, "index.js")));
  return openMemory({ path: join(folder, "memory.db"), keyring: join(folder, "memory.db.key"), ...options });
}

/** The milliseconds that `work` takes for each item. */
async function timeEach(items, work) {
  const times = [];
  for (const item of items) {
    const start = performance.now();
    await work(item);
    times.push(performance.now() - start);
  }
  return times;
}

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const percentile = (times, share) => times.toSorted((a, b) => a - b)[Math.ceil(share * times.length) - 1];
const withoutFunctionWords = (query) =>
  wordsOf(query)
    .filter((word) => !STOP_WORDS.has(word))
    .join(" ");
const idsOf = (hits) => hits.map(({ id }) => id);

/** Only the writing is timed, not the making of the records. */
async function writeInBatches(memory, first, count) {
  const ids = [];
  let ms = 0;
  for (let done = 0; done < count; done += BATCH) {
    const records = recordsFrom(first + done, Math.min(BATCH, count - done));
    ms += sum(await timeEach([records], async (batch) => ids.push(...idsOf(await memory.rememberMany(batch)))));
  }
  return { ids, rate: (1000 * count) / ms };
}

/** Each caller waits for its write to be acknowledged, and then takes the next record. */
function writeInCrowd(memory, records) {
  const waiting = records.values();
  const caller = async () => {
    for (const { text, ...options } of waiting) await memory.remember(text, options);
  };
  return Promise.all(Array.from({ length: CALLERS }, caller));
}

/** After a warm-up on other queries, so that no hit is in a cache for having been found before. */
async function p95(queries, search) {
  const warmAt = performance.now() + WARM_UP_MS;
  for (const query of queriesFor(size, 1000).slice(QUERIES)) {
    if (performance.now() < warmAt && withoutFunctionWords(query)) await search(query);
  }
  return percentile(await timeEach(queries, search), 0.95);
}

// Preferences that nothing meets change no score. They lift each record's bound, so every match is opened and scored.
const EXHAUSTIVE = { prefer: Array(12).fill({ where: { kind: "procedure" }, trust: 1 }) };
const EXHAUSTIVE_MS = 15_000;

function scan(vectors, query) {
  const best = [];
  for (let place = 0, from = 0; from < vectors.length; place++, from += DIMENSION) {
    let cosine = 0;
    for (let part = 0; part < DIMENSION; part++) cosine += query[part] * vectors[from + part];
    if (best.length === 10 && cosine <= best[9].cosine) continue;
    best.push({ place, cosine });
    best.sort((a, b) => b.cosine - a.cosine).splice(10);
  }
  return best.map(({ place }) => place);
}

/** Ageing would otherwise reorder near ties between two searches. */
const stoppedAt = (time) => () => time;

const TASKS = {
  async fill(memory) {
    return { rate: (await writeInBatches(memory, 0, size)).rate };
  },

  async recall(memory) {
    const queries = queriesFor(size, QUERIES).filter(withoutFunctionWords);
    const ms = await p95(queries, (query) => memory.recall(query));
    if (side === "baseline") {
      return { ms, sparedMs: await p95(queries, (query) => memory.recall(withoutFunctionWords(query))) };
    }
    let [compared, same] = [0, 0];
    const deadline = performance.now() + EXHAUSTIVE_MS * (size / 1e6) ** 0.5;
    for (const query of queries) {
      if (performance.now() > deadline) break;
      const [usual, exhaustive] = [await memory.recall(query), await memory.recall(query, EXHAUSTIVE)];
      compared++;
      if (usual.length > 0 && idsOf(usual).join() === idsOf(exhaustive).join()) same++;
    }
    return { ms, compared, same };
  },

  async remember(memory) {
    const write = ({ text, ...options }) => memory.remember(text, options);
    await timeEach(recordsFrom(size, 500), write);
    const times = await timeEach(recordsFrom(size + 500, 2000), write);
    return { rate: (1000 * times.length) / sum(times) };
  },

  async crowd(memory) {
    await writeInCrowd(memory, recordsFrom(size + 2500, 2000));
    const [ms] = await timeEach([recordsFrom(size + 4500, BATCH)], (records) => writeInCrowd(memory, records));
    return { rate: (1000 * BATCH) / ms };
  },

  async rememberMany(memory) {
    return { rate: (await writeInBatches(memory, size + 4500 + BATCH, 3 * BATCH)).rate };
  },

  async forget(memory) {
    const ids = [];
    for (let n = 0; n < 21; n++) ids.push((await memory.recall(recordAt(Math.floor((size * n) / 21)).text))[0].id);
    return { ms: percentile(await timeEach(new Set(ids), (id) => memory.forget(id)), 0.5) };
  },

  async vectors(memory) {
    const { ids } = await writeInBatches(memory, 0, size);
    // A search waits until the background has embedded every record.
    const { warnings } = await memory.search("q0");
    if (warnings.length > 0) throw new Error(warnings[0]);
    const vectors = new Float32Array(size * DIMENSION);
    for (let n = 0; n < size; n++) vectors.set(embed(recordAt(n).text), n * DIMENSION);
    const queries = queriesFor(size, QUERIES);
    let shared = 0;
    for (const [number, query] of queries.entries()) {
      const found = idsOf(await memory.recall(`q${number}`));
      shared += scan(vectors, embed(query)).filter((place) => found.includes(ids[place])).length;
    }
    return {
      ms: await p95(queries, (query) => memory.recall(query)),
      scanMs: await p95(queries, (query) => scan(vectors, embed(query))),
      shared: shared / (10 * queries.length),
    };
  },
};

const OPTIONS = {
  recall: { clock: stoppedAt(Date.now()) },
  vectors: { clock: stoppedAt(Date.now()), embedder: { model: "bench", embed: (texts) => texts.map(embedAsked) } },
};

/** `q17` stands for the 17th query. It shares no word with any record, so only its vector can rank them. */
function embedAsked(text) {
  const [, number] = /^q(\d+)$/.exec(text) ?? [];
  return embed(number ? queriesFor(size, QUERIES)[number] : text);
}

const memory = await open(OPTIONS[task]);
console.log(JSON.stringify(await TASKS[task](memory)));
await memory.close();
