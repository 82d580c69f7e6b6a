/**
 * One way to recognise a secret. To keep redaction linear, a pattern either bounds its repeats or can start only once
 * in the stretch of text that it reads.
 */
export interface SecretRule {
  kind: string;
  /** Global. The secret is the group named `secret`, which must end the match, or else the whole match. */
  pattern: RegExp;
  /** A cheap test that spares most texts the pattern. */
  onlyIf?: RegExp;
  accepts?: (secret: string, match: RegExpExecArray) => boolean;
}

export interface Span {
  start: number;
  end: number;
  kind: string;
}

export function spansOf(text: string, { kind, pattern, onlyIf, accepts }: SecretRule): Span[] {
  const spans: Span[] = [];
  if (onlyIf && !onlyIf.test(text)) return spans;
  pattern.lastIndex = 0;
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    const secret = match.groups?.secret ?? match[0];
    const end = pattern.lastIndex;
    const start = end - secret.length;
    if (!accepts || accepts(secret, match)) spans.push({ start, end, kind });
    // What followed a label and was no secret may hold the next label.
    else if (start > match.index) pattern.lastIndex = start;
  }
  return spans;
}

/** Builds one pattern from pieces, so that a long one can be read. */
export const joined = (flags: string, ...pieces: (RegExp | string)[]) =>
  new RegExp(pieces.map((piece) => (typeof piece === "string" ? piece : piece.source)).join(""), flags);

export const anyOf = (...choices: RegExp[]) => `(?:${choices.map((choice) => choice.source).join("|")})`;
