// npm run bench:recall [-- FILE] [--embedder local:NAME] [--reranker local:NAME]
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import { locomoPath, mean, measure, plainBm25, readConversations, searchIn } from "./recall-locomo.mjs";
import "./own-state.mjs";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { embedder: { type: "string" }, reranker: { type: "string" }, build: { type: "string", default: "dist" } },
});
const { embedder, reranker, build } = values;
const { openMemory } = await import(pathToFileURL(resolve(build, "index.js")).href);

const noModel = (weights = {}) => ({ weights: { meaning: 0, rerank: 0, ...weights } });
const VARIANTS = {
  "memseal, no model": noModel(),
  "  without neighbouring turns": noModel({ neighbours: 0 }),
  "  without the session's match": noModel({ session: 0 }),
  "  without dates": noModel({ date: 0 }),
  "  without the speaker": noModel({ speaker: 0 }),
  "  without all four": noModel({ neighbours: 0, session: 0, date: 0, speaker: 0 }),
  ...(embedder && { "memseal, embedder": { weights: { rerank: 0 } } }),
  ...(reranker && { [`memseal, ${embedder ? "embedder and " : ""}reranker`]: {} }),
};

const results = new Map(["plain BM25", ...Object.keys(VARIANTS)].map((name) => [name, []]));
const folder = mkdtempSync(join(tmpdir(), "memseal-bench-"));
try {
  for (const [index, { records, questions }] of readConversations(positionals[0] ?? locomoPath()).entries()) {
    results.get("plain BM25").push(await measure(questions, plainBm25(records)));
    const memory = await openMemory({
      path: join(folder, `${index}.db`),
      keyring: join(folder, `${index}.db.key`),
      embedder,
      reranker,
    });
    const search = await searchIn(memory, records);
    for (const [name, options] of Object.entries(VARIANTS)) {
      results.get(name).push(await measure(questions, (question) => search(question, options)));
    }
    await memory.close();
  }
} finally {
  rmSync(folder, { recursive: true });
}

console.log(`${`${results.get("plain BM25").flat().length} questions`.padEnd(32)}recall@10  MRR@10  by conversation`);
for (const [name, conversations] of results) {
  const all = conversations.flat();
  const each = conversations.map((one) => mean(one, "recall").toFixed(1)).join(" ");
  console.log(
    `${name.padEnd(32)}${mean(all, "recall").toFixed(2).padStart(9)}${mean(all, "rank").toFixed(3).padStart(8)}  ${each}`,
  );
}
