// Does one kind of work until it is killed, and says what it begins and what was acknowledged.
import { facadeOver } from "../../../src/memory/memory.js";
import { openContext } from "../../../src/memory/open.js";
import { importFile } from "../../../src/migrate/import.js";
import { fileOf, input, SMALL_SEGMENTS, say, textOf } from "./talk.js";

const { path, round, work } = input();
const memory = facadeOver(await openContext({ path, keyring: `${path}.key` }, SMALL_SEGMENTS));

let written = 0;
const fresh = (count) => Array.from({ length: count }, () => textOf(`${round} ${written++}`));

async function step(kind, texts, run) {
  say({ kind, texts });
  const result = await run();
  say({ acknowledged: true, purged: result.purged });
}

const WORK = {
  write(turn) {
    const subject = `person ${(round + turn) % 7}`;
    const texts = fresh(turn % 2 ? 1 : 4);
    const items = texts.map((text) => ({ text, subject }));
    const together = () => Promise.all(texts.map((text) => memory.remember(text, { subject })));
    return step("write", texts, turn % 4 === 0 ? () => memory.rememberMany(items) : together);
  },
  async forget(turn) {
    const { records } = await memory.list();
    const target = records.find(({ subject }) => subject);
    if (!target) return WORK.write(0);
    if (turn % 3) return step("forget", [target.text], () => memory.forget(target.id));
    const texts = records.filter(({ subject }) => subject === target.subject).map(({ text }) => text);
    return step("forget", texts, () => memory.forgetSubject(target.subject));
  },
  import() {
    const texts = fresh(6);
    return step("import", texts, () => importFile(memory, fileOf(texts), { batchSize: 2 }));
  },
  async sleep() {
    for (const text of fresh(2)) await step("log", [text], () => memory.log(text));
    return step("sleep", [], () => memory.sleep());
  },
};

// The bound keeps the store small if the killer is slow to be scheduled.
for (let turn = round; turn < round + 12; turn++) await WORK[work](turn);
process.stdin.resume();
