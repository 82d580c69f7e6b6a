// Makes one of each thing that this release stores or publishes, for test/formats to open in every later one.
// Usage: node scripts/make-fixtures.mjs fixtures/format-N [--overwrite]

import { hash } from "node:crypto";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, sep } from "node:path";
import { parseArgs } from "node:util";
import "../bench/own-state.mjs";
import { expectedOf } from "./fixtures/expected.mjs";
import { writeIntegrations } from "./fixtures/integrations.mjs";
import { liveThroughRecoveries } from "./fixtures/past.mjs";
import { buildProduct } from "./fixtures/product.mjs";
import { writeUnderProvider } from "./fixtures/provider.mjs";
import { publishAll, publishEarly, startNetwork } from "./fixtures/publish.mjs";
import { writeRecords } from "./fixtures/records.mjs";

const { values, positionals } = parseArgs({ options: { overwrite: { type: "boolean" } }, allowPositionals: true });
const [target = ""] = positionals;

function refuse(message) {
  console.error(message);
  process.exit(2);
}
if (!/^format-\d+$/.test(basename(target))) refuse("Name the folder to make, such as fixtures/format-2.");
if (fs.existsSync(target) && !values.overwrite) {
  refuse(
    `${target} exists, and a released set never changes. Name the next one or, before its release, add --overwrite.`,
  );
}

function writeDigests(folder) {
  const lines = fs
    .readdirSync(folder, { recursive: true })
    .filter((name) => fs.statSync(join(folder, name)).isFile())
    .map((name) => name.replaceAll(sep, "/"))
    .sort()
    .map((name) => `${hash("sha256", fs.readFileSync(join(folder, name)))}  ${name}\n`);
  fs.writeFileSync(join(folder, "SHA256SUMS"), lines.join(""));
}

const scratch = fs.mkdtempSync(join(tmpdir(), "memseal-"));
const set = join(scratch, "set");
fs.mkdirSync(set);
const product = await buildProduct(scratch, set);
let network;
try {
  network = await startNetwork(product);
  await liveThroughRecoveries(product);
  const memory = await product.open();
  await publishEarly(product, memory, network);
  const ids = await writeRecords(product, memory);
  const integrations = await writeIntegrations(product, memory, ids);
  const published = await publishAll(product, memory, network, ids);
  const expected = await expectedOf(product, memory, ids);
  await memory.close();
  const underProvider = await writeUnderProvider(product);

  for (const folder of [join(set, "store"), join(set, "provider", "store")]) {
    for (const name of fs.readdirSync(folder).filter((name) => !/\.(db|key)$/.test(name)))
      fs.rmSync(join(folder, name));
  }
  const facts = { ...published, ...integrations, ...underProvider, ...expected };
  fs.writeFileSync(join(set, "expected.json"), `${JSON.stringify(facts, null, 1)}\n`);
  writeDigests(set);
  fs.rmSync(target, { recursive: true, force: true });
  fs.cpSync(set, target, { recursive: true });
  console.log(`Made ${target}.`);
} finally {
  await network?.stop();
  product.remove();
  fs.rmSync(scratch, { recursive: true, force: true });
}
