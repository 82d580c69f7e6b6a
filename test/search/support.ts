import { tempMemory, testClock } from "../support/memory.js";

export const textsOf = (hits) => hits.map(({ text }) => text);

export const storedSegments = ({ store }, kind = "terms") =>
  store.read(({ terms, outside }) => {
    const segments = kind === "terms" ? terms : outside.vectors;
    return segments.list().map((info) => segments.open(info));
  });

/** A store with a still clock that holds these texts or records. `found` gives the texts of a recall. */
export async function memoryOf(records, options = {}) {
  const clock = testClock();
  const opened = await tempMemory({ clock, ...options });
  const written = await opened.memory.rememberMany(records.map((text) => (typeof text === "string" ? { text } : text)));
  const found = async (query, filter = {}) => textsOf(await opened.memory.recall(query, filter));
  return { ...opened, clock, found, ids: written.map(({ id }) => id) };
}
