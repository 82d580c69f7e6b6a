// Gives inputs that are each within their limit, and whose product could not be worked through.
import { join } from "node:path";
import { openMemory } from "../../../src/memory/open.js";
import { input, say } from "./talk.js";

const { folder, documents } = input();
const range = (length, from = 0) => Array.from({ length }, (_, at) => from + at);
/** A different word of letters for each number. */
const word = (number) => `q${number.toString(20).replace(/\d/g, (digit) => "klmnprtvwx"[digit])}z`;
const words = (length, from = 0) => range(length, from).map(word);

const TRIALS = {
  async "a long `$in` by long lists"(memory) {
    const lists = range(20).map((at) => ({ text: `kettle ${word(at)}`, meta: { list: range(35_000, at * 1000) } }));
    await memory.rememberMany(lists);
    return (await memory.recall("kettle", { where: { list: { $in: range(35_000, 53_000) } } })).length;
  },

  async "a long query by many sentences"(memory) {
    await memory.remember(`assistant: ${"Yes. ".repeat(200_000)}The kettle is blue.`);
    const [{ text }] = await memory.recall(`kettle ${words(14_000).join(" ")}`, { compact: true });
    return text;
  },

  async "a chain of aliases of two words"(memory) {
    const nameOf = (step) => words(2, 2 * step).join(" ");
    for (const step of range(40)) await memory.addAlias(nameOf(step), nameOf(step + 1));
    await memory.remember(nameOf(40));
    return (await memory.recall(nameOf(0))).length;
  },

  async "a value that holds one part many times over"(memory) {
    const part = range(30).reduce((inner) => [inner, inner, inner], []);
    return memory.remember("A text", { meta: { part } }).catch(({ message }) => message);
  },

  async "a name of dashes by a run of them"(memory) {
    await memory.remember(`${"- ".repeat(100_000)}Ann`);
    return (await memory.forgetSubject("- - - - Bo", { dryRun: true })).mentions;
  },

  async "a value of ligatures, which folds to 18 times its length"(memory) {
    const object = "\ufdfa".repeat(4000);
    await memory.remember("A first value", { key: "k", object });
    await memory.remember("A second value", { key: "k", object: "b" });
    await memory.route(`Go back to ${object}`);
    return (await memory.forgetSubject(object.slice(0, 1024), { dryRun: true })).mentions.length;
  },

  async "contradictions among long documents"(memory) {
    const body = (at) => words(60_000, at * 60_000).join(" ");
    // Half have words of their own. The others are alike, but differ in two numbers, which is no clash.
    for (const at of range(documents)) await memory.remember(`${at % 2 ? body(at) : body(0)} ${at} by ${at}`);
    await memory.remember(`${body(1)} 1 by 5`);
    return (await memory.contradictions()).map(({ reason }) => reason);
  },
};

for (const [at, [name, trial]] of Object.entries(TRIALS).entries()) {
  const memory = await openMemory({ path: join(folder, `${at}.db`), onNotice() {} });
  say([name, await trial(memory)]);
  await memory.close();
}
