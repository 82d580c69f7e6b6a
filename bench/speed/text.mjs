// Seeded records and queries. Words follow Zipf's law, as in real text: the commonest are English function words, and
// the rest are made of syllables, the rarer the longer.
const COMMONEST = `the of and to a in is that it was for on with as at by from this had not but they she he we you have
  are were been will would there their what about which when after before into over new more some`.split(/\s+/);
const VOCABULARY = 50_000;
const ONSETS = "b c d f g h j k l m n p r s t v w br cl st".split(" ");
const VOWELS = "aeiou";
const ENDINGS = ["", "n", "", "r", "s", "ted", "", "ling", "t", "rly", "tion"];
const [SUBJECTS, SOURCES] = [1000, 20];
export const DIMENSION = 384;

/** Mulberry32. */
export function seeded(seed) {
  return () => {
    seed = (seed + 0x6d2b79f5) | 0;
    let mixed = Math.imul(seed ^ (seed >>> 15), seed | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
}

function spell(rank) {
  let word = "";
  for (let rest = rank + 100; rest > 0; rest = Math.floor(rest / 100)) {
    word += ONSETS[rest % 20] + VOWELS[Math.floor(rest / 20) % 5];
  }
  return word + ENDINGS[rank % ENDINGS.length];
}

const WORDS = Array.from({ length: VOCABULARY }, (_, rank) => COMMONEST[rank] ?? spell(rank));
export const STOP_WORDS = new Set(COMMONEST);

/** Record number `n`, the same in every process: a sentence of 8 to 24 words, a subject and a source. */
export function recordAt(n) {
  const random = seeded(Math.imul(n + 1, 0x9e3779b1));
  const below = (limit) => Math.floor(random() * limit);
  const words = Array.from({ length: 8 + below(17) }, () => WORDS[Math.floor(VOCABULARY ** random()) - 1]).join(" ");
  const text = `${words[0].toUpperCase()}${words.slice(1)}.`;
  return { text, subject: `person-${below(SUBJECTS)}`, source: `feed-${below(SOURCES)}` };
}

export const recordsFrom = (first, count) => Array.from({ length: count }, (_, n) => recordAt(first + n));

export const wordsOf = (text) => text.toLowerCase().match(/[a-z]+/g) ?? [];

/** Questions as an agent asks them: four words in a row from some record, function words and all. */
export function queriesFor(size, count) {
  const random = seeded(size);
  return Array.from({ length: count }, () =>
    wordsOf(recordAt(Math.floor(random() * size)).text)
      .slice(1, 5)
      .join(" "),
  );
}

const wordVectors = new Map();

function wordVector(word) {
  if (!wordVectors.has(word)) {
    const random = seeded([...word].reduce((hash, letter) => Math.imul(hash, 31) + letter.charCodeAt(0), 7));
    wordVectors.set(
      word,
      new Int8Array(DIMENSION).map(() => (random() + random() + random() - 1.5) * 80),
    );
  }
  return wordVectors.get(word);
}

/** Stands in for a model: the sum of a random direction for each word, at unit length. */
export function embed(text) {
  const sum = new Float32Array(DIMENSION);
  for (const word of wordsOf(text)) {
    const [vector, weight] = [wordVector(word), STOP_WORDS.has(word) ? 0.3 : 1];
    for (let part = 0; part < DIMENSION; part++) sum[part] += weight * vector[part];
  }
  const length = Math.sqrt(sum.reduce((total, part) => total + part * part, 0));
  return sum.map((part) => part / length);
}
