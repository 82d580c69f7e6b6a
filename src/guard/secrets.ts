import { LABELLED_SECRETS } from "./secret-labels.js";
import { RANDOM_TOKEN } from "./secret-random.js";
import { type Span, spansOf } from "./secret-rule.js";
import { seedPhraseSpans } from "./secret-seeds.js";
import { SHAPED_SECRETS } from "./secret-shapes.js";

// Where two rules find the same stretch, the earlier one names it.
const RULES = [...SHAPED_SECRETS, ...LABELLED_SECRETS, RANDOM_TOKEN];
const SHORTEST_SECRET = "pw=x1".length;

function secretsIn(text: string): Span[] {
  let spans = seedPhraseSpans(text);
  for (const rule of RULES) {
    const found = spansOf(text, rule);
    if (found.length > 0) spans = spans.concat(found);
  }
  return spans;
}

/** Quoted text, such as JSON, writes a line break or a tab with a letter, which joins the next word. The length is kept. */
const withoutEscapes = (text: string) =>
  text.replace(/\\(?:[bfnrt]|u00[01][0-9a-f])/g, (written) =>
    (written === "\\n" ? "\n" : " ").padStart(written.length),
  );

/** Replaces each secret with `[REDACTED:kind]`, in time linear in the text. Each kind is named once, in order. */
export function redactSecrets(text: string): { text: string; kinds: string[] } {
  if (text.length < SHORTEST_SECRET) return { text, kinds: [] };
  const unescaped = withoutEscapes(text);
  const spans = unescaped === text ? secretsIn(text) : secretsIn(text).concat(secretsIn(unescaped));
  if (spans.length === 0) return { text, kinds: [] };

  const kinds = new Set<string>();
  let masked = "";
  let done = 0;
  for (const { start, end, kind } of spans.sort((a, b) => a.start - b.start)) {
    if (start >= done) {
      masked += `${text.slice(done, start)}[REDACTED:${kind}]`;
      kinds.add(kind);
    }
    done = Math.max(done, end);
  }
  return { text: masked + text.slice(done), kinds: [...kinds] };
}

/** A JSON value with the secrets in each of its strings masked. */
export function redactStrings(value: unknown): unknown {
  if (typeof value === "string") return redactSecrets(value).text;
  if (Array.isArray(value)) return value.map(redactStrings);
  if (typeof value !== "object" || value === null || value instanceof Date) return value;
  return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, redactStrings(item)]));
}

export const hasRedaction = (text: string) => /\[REDACTED:[a-z_]+\]/.test(text);
