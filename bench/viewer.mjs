// node bench/viewer.mjs STORE [--build DIR]: times the viewer's calls. A store that is missing is made first.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import "./own-state.mjs";

const [RECORDS, BATCH, RUNS, DAY_MS] = [100_000, 1000, 5, 86_400_000];
const PEOPLE = ["Alice", "Bob", "Chandra", "Dana", "Emeka", "Fatima", "Goran", "Hana"];
const SOURCES = ["crm", "support-chat", "calendar", "wiki.example.org", "mail"];
const DEEDS = ["asked about the invoice for", "signed the contract for", "reported a delay in"];
const TOPICS = ["the harbour project", "the spring catalogue", "the billing migration", "the annual audit"];

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { build: { type: "string", default: "dist" } },
});
const [path] = positionals;
if (path === undefined) throw new Error("Name the store: node bench/viewer.mjs STORE");
const daysAgo = (days) => new Date(Date.now() - days * DAY_MS).toISOString();

async function makeStore() {
  const { openMemory } = await import(pathToFileURL(resolve(values.build, "index.js")).href);
  let now = Date.parse(daysAgo(400));
  const memory = await openMemory({ path, keyring: `${path}.key`, clock: () => now });
  for (let first = 0; first < RECORDS; first += BATCH, now += 3.9 * DAY_MS) {
    const batch = Array.from({ length: BATCH }, (_, place) => {
      const number = first + place;
      const of = (words) => words[number % words.length];
      const text = `${of(PEOPLE)} ${of(DEEDS)} ${of(TOPICS)}, ticket ${number}.`;
      return { text, subject: `${of(PEOPLE)} ${number % 200}`, source: of(SOURCES) };
    });
    await memory.rememberMany(batch);
  }
  await memory.close();
}

const page = { newest_first: true, limit: 50 };
const subject = { subject: "Alice 8", all_scopes: true, dry_run: true };
const CALLS = {
  "a page of the timeline": ["list", page],
  "the same, as of its first weeks": ["list", { ...page, as_of: daysAgo(390) }],
  "the same, of a kind that none has": ["list", { ...page, kind: "procedure" }],
  "a search": ["search", { query: "invoice harbour", limit: 50, all_scopes: true }],
  "every source's standing": ["sources", {}],
  "a subject's reach": ["forget_subject", { ...subject, skip_mentions: true }],
  "the same, with mentions": ["forget_subject", subject],
};

if (!existsSync(path)) await makeStore();
const args = [resolve(values.build, "memseal.js"), "viewer", "--db", path, "--port", "0"];
const server = spawn(process.execPath, args, { stdio: ["ignore", "pipe", "inherit"] });
try {
  const [line] = await once(createInterface(server.stdout), "line");
  const [base, token] = JSON.parse(line).url.split("#token=");
  for (const [label, [name, input]] of Object.entries(CALLS)) {
    const request = { method: "POST", headers: { authorization: `Bearer ${token}` }, body: JSON.stringify(input) };
    const times = [];
    for (let run = 0; run < RUNS; run++) {
      const start = performance.now();
      const response = await fetch(`${base}v1/${name}`, request);
      const text = await response.text();
      if (!response.ok) throw new Error(text);
      times.push(Math.round(performance.now() - start));
    }
    console.log(`${label.padEnd(36)} first ${times[0]} ms, median ${times.toSorted((a, b) => a - b)[RUNS >> 1]} ms`);
  }
} finally {
  server.kill();
}
