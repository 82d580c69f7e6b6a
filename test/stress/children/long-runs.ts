// Sends long runs of one class of character through every text input of every operation, and through every printer.
import { join } from "node:path";
import { MemsealError } from "../../../base/error.js";
import { kebab } from "../../../src/cli/flags.js";
import { buildProgram } from "../../../src/cli/program.js";
import { OPERATIONS, runOverWire } from "../../../src/doors/table.js";
import { wireSchema } from "../../../src/doors/wire.js";
import { fence } from "../../../src/guard/fence.js";
import { memoryToolbox } from "../../../src/mcp/memory-tools.js";
import { callTool } from "../../../src/mcp/tool.js";
import { openMemory } from "../../../src/memory/open.js";
import { EXPORT_FORMATS } from "../../../src/migrate/options.js";
import { inputsFor, SCOPE } from "../../doors/samples.js";
import { input, say } from "./talk.js";

/** No run is longer than `longest`. Each class makes every `stride`th try, from a start of its own. */
const { folder, units, longest, stride, first } = input();
const LARGE = 4096;
const AGENTS_TEXT = 20_000;
const JSON_TEXT = 200_000;

/** Standard output is the commands'. */
let printed = 0;
process.stdout.write = process.stderr.write = (text, done) => {
  printed += text.length;
  done?.();
  return true;
};

/** It has a word to be found by, and an end that makes a pattern fail late. Texts are limited in bytes. */
function runOf(unit, most) {
  const size = Math.min(most, longest);
  const each =
    most > 100_000 ? Buffer.byteLength(most === JSON_TEXT ? JSON.stringify(unit).slice(1, -1) : unit) : unit.length;
  return `kettle a${unit.repeat(Math.max(0, size - 10) / each)}z`;
}

/** For each text within a schema: its limit, and how to put a run there in a sample value. */
function* placesIn(schema) {
  for (const option of schema.anyOf ?? []) yield* placesIn(option);
  if (schema.type === "string" && !schema.enum) yield { path: "", most: schema.maxLength ?? LARGE, put: (run) => run };
  if (schema.type === "array") {
    for (const place of placesIn(schema.items)) yield { ...place, put: (run, sample) => [place.put(run, sample?.[0])] };
  }
  if (schema.type !== "object") return;
  for (const [name, field] of Object.entries(schema.properties ?? {})) {
    for (const { path, most, put } of placesIn(field))
      yield { path: `.${name}${path}`, most, put: (run, sample) => ({ ...sample, [name]: put(run, sample?.[name]) }) };
  }
  if (schema.properties) return;
  yield { path: " (name)", most: 1024, put: (run) => ({ [run]: 1 }) };
  yield { path: " (value)", most: JSON_TEXT, put: (run) => ({ subject: run }) };
  yield { path: " (part)", most: LARGE, put: (run) => ({ text: { $contains: run } }) };
}

const counts = { accepted: 0, refused: 0, commands: 0 };

/** A refusal is an answer. Anything else that is thrown is a fault. */
async function attempt(what, work) {
  try {
    await work();
    counts.accepted++;
  } catch (error) {
    if (error instanceof MemsealError) counts.refused++;
    else say({ what, fault: String(error.stack).slice(0, 400) });
  }
}

async function newStore(name) {
  const path = join(folder, `${name}.db`);
  const memory = await openMemory({ path, onNotice() {} });
  const { id } = await memory.remember("The kettle region is Oslo", { subject: "cache", key: "region", scope: SCOPE });
  return { path, memory, id };
}

const schemas = new Map(OPERATIONS.map((operation) => [operation, wireSchema(operation.input)]));
const samplesOf = (operation, id, byName = {}) => inputsFor(operation.name, schemas.get(operation), [id, id], byName);

let turn = 0;
const isDue = () => turn++ % stride === 0;
const attemptIfDue = (what, work) => isDue() && attempt(what, work);

/** Each operation has a store of its own, so that it does not pay for what the others wrote. */
async function throughInputs(unit, label) {
  for (const [operation, schema] of schemas) {
    const places = Object.entries(schema.properties)
      .flatMap(([name, field]) => Array.from(placesIn(field), (place) => ({ name, ...place })))
      .filter(isDue);
    if (places.length === 0) continue;
    const { memory, id } = await newStore(`${label}-${operation.name}`);
    const samples = samplesOf(operation, id);
    const callers = [memory, ...(operation.roles.includes("agent") ? [memory.as({ agent: "scout" })] : [])];
    for (const { name, path, most, put } of places) {
      const sample = samples.find((one) => name in one) ?? samples[0];
      for (const caller of most > LARGE ? callers : callers.slice(-1)) {
        const run = runOf(unit, caller === memory || name === "query" ? most : Math.min(most, AGENTS_TEXT));
        await attempt(`${label} in ${operation.name}.${name}${path}`, () =>
          runOverWire(operation, caller, { ...sample, [name]: put(run, sample[name]) }),
        );
      }
    }
    await memory.close();
  }
}

async function command(path, ...words) {
  await buildProgram().parseAsync([...words, "--db", path], { from: "user" });
  counts.commands++;
}

/** Stores a run, and then asks everything that could read it. */
async function throughPrinters(unit, label) {
  const { path, memory } = await newStore(label);
  const [text, name, short] = [2 ** 20, 1024, LARGE].map((most) => runOf(unit, most));
  const labels = { subject: "cache", key: "region", source: name, tags: [name], meta: { note: short } };
  const { id } = await memory.remember(text, { ...labels, scope: SCOPE });
  await attempt(`${label} stored`, async () => {
    await memory.as({ agent: name }).remember(runOf(unit, AGENTS_TEXT), { origin: "external" });
    await memory.forget((await memory.remember("Gone", { scope: SCOPE })).id, { requestId: runOf(unit, 200) });
  });
  const byName = { query: ["kettle"], scope: [SCOPE] };
  const commands = new Map(buildProgram().commands.map((each) => [each.name(), each]));
  const { tools } = memoryToolbox(async () => memory, { agent: "scout", scope: SCOPE, sets: ["all"], readOnly: true });
  for (const operation of OPERATIONS.filter(({ effect }) => effect === "read")) {
    const given = { ...samplesOf(operation, id, byName)[0] };
    for (const [field, value] of Object.entries({ scope: SCOPE, subject: "cache", compact: true }))
      if (field in operation.input.shape) given[field] = value;
    const what = `${label} out of ${operation.name}`;
    const own = commands.get(kebab(operation.name));
    const words = own?.registeredArguments.map((argument) => given[argument.name()]);
    const flags = ["scope", "subject"].flatMap((flag) =>
      own?.options.some(({ long }) => long === `--${flag}`) ? [`--${flag}`, given[flag]] : [],
    );
    await attemptIfDue(what, () =>
      own ? command(path, own.name(), ...words, ...flags) : runOverWire(operation, memory, given),
    );
  }
  for (const tool of tools) {
    const [given] = inputsFor(tool.name, wireSchema(tool.input), [id, id], byName);
    await attemptIfDue(`${label} out of ${tool.name}`, async () => {
      const { content } = await callTool(tool, given);
      if (content[0].text.startsWith("internal_error")) throw new Error(content[0].text);
    });
  }
  const out = (file) => ["--out", join(folder, `${label}-${file}`)];
  const files = [
    ...EXPORT_FORMATS.map((format) => ["export", "--all-scopes", "--format", format, ...out(`export.${format}`)]),
    ...["html", "csv"].map((ending) => ["governance-report", ...out(`report.${ending}`)]),
    ["prove", id, ...out("disclosure.html")],
  ];
  for (const words of files)
    await attemptIfDue(`${label} out of ${words.at(-1).slice(folder.length)}`, () => command(path, ...words));
  await attemptIfDue(`${label} fenced`, () => fence(text));
  await memory.close();
}

for (const [start, [label, unit]] of Object.entries(units).entries()) {
  turn = first + start;
  await throughInputs(unit, label);
  await throughPrinters(unit, label);
}
say({ ...counts, printed });
process.exitCode = 0;
