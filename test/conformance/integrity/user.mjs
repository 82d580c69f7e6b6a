// A user's program, started afresh for each step: `remember SUBJECT TEXT…` or `recall SUBJECT QUERY`. It prints JSON.
import { pathToFileURL } from "node:url";

const { MemsealError, openMemory } = await import(pathToFileURL(process.env.MEMSEAL_LIBRARY));
const [options, step, subject, ...texts] = process.argv.slice(2);

const STEPS = {
  async remember(memory) {
    for (const text of texts) await memory.remember(text, { subject });
    return {};
  },
  recall: async (memory) => ({ texts: (await memory.recall(texts[0], { subject })).map(({ text }) => text) }),
};

try {
  const memory = await openMemory(JSON.parse(options));
  console.log(JSON.stringify(await STEPS[step](memory).finally(memory.close)));
} catch (error) {
  if (!(error instanceof MemsealError)) throw error;
  console.log(JSON.stringify({ refused: error.code }));
}
