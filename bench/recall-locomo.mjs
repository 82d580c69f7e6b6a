// The LoCoMo protocol (Maharana et al., 2024): one store for each conversation, one record for each turn, and the raw
// question as the query.
import { readFileSync } from "node:fs";
import { resolve } from "node:path";

const ADVERSARIAL = 5;

export const locomoPath = () => resolve(process.env.MEMSEAL_SHARED ?? "../shared", "data/locomo5.json");

/** From "1:56 pm on 8 May, 2023". */
const isoTime = (text) => new Date(`${text.split(" on ").reverse().join(" ")} UTC`).toISOString();

/** Each conversation's turns, and its questions with the places of their evidence among those turns. */
export function readConversations(path) {
  return JSON.parse(readFileSync(path, "utf8")).map(({ conversation, qa }) => {
    const sessions = Object.keys(conversation).filter((name) => /^session_\d+$/.test(name));
    const turns = sessions.flatMap((session) =>
      conversation[session].map(({ speaker, text, dia_id }) => ({
        id: dia_id,
        record: { text: `${speaker}: ${text}`, session, validFrom: isoTime(conversation[`${session}_date_time`]) },
      })),
    );
    const places = new Map(turns.map(({ id }, place) => [id, place]));
    const questions = qa
      .filter(({ category }) => category !== ADVERSARIAL)
      .map(({ question, evidence = [] }) => ({
        question,
        evidence: new Set(evidence.flatMap((id) => places.get(id) ?? [])),
      }))
      .filter(({ evidence }) => evidence.size > 0);
    return { records: turns.map(({ record }) => record), questions };
  });
}

/** Fills a memory, and gives a search from a question to the places of its top ten turns. */
export async function searchIn(memory, records) {
  const ids = (await memory.rememberMany(records)).map(({ id }) => id);
  return async (question, options) => {
    const { hits, warnings } = await memory.search(question, options);
    if (warnings.length > 0) throw new Error(warnings[0]);
    return hits.map(({ id }) => ids.indexOf(id));
  };
}

/** BM25 with k1 1.2 and b 0.75, and no stemming. */
export function plainBm25(records) {
  const wordsOf = (text) => text.toLowerCase().match(/[a-z0-9]+/g) ?? [];
  const documents = records.map(({ text }) => wordsOf(text));
  const mean = documents.flat().length / documents.length;
  return (question) => {
    const scores = documents.map(() => 0);
    for (const word of new Set(wordsOf(question))) {
      const counts = documents.map((words) => words.filter((other) => other === word).length);
      const frequency = counts.filter(Boolean).length;
      const rarity = Math.log(1 + (documents.length - frequency + 0.5) / (frequency + 0.5));
      counts.forEach((count, place) => {
        scores[place] += (rarity * count * 2.2) / (count + 1.2 * (0.25 + (0.75 * documents[place].length) / mean));
      });
    }
    return [...scores.keys()].sort((a, b) => scores[b] - scores[a]).slice(0, 10);
  };
}

/** Each question's recall and reciprocal rank in the top ten. */
export async function measure(questions, search) {
  const results = [];
  for (const { question, evidence } of questions) {
    const found = (await search(question)).map((place) => evidence.has(place));
    const first = found.indexOf(true);
    results.push({
      recall: (100 * found.filter(Boolean).length) / evidence.size,
      rank: first < 0 ? 0 : 1 / (first + 1),
    });
  }
  return results;
}

export const mean = (results, name) => results.reduce((sum, result) => sum + result[name], 0) / results.length;
