import { createHash } from "node:crypto";
import { appendFileSync, writeSync } from "node:fs";

/** Synchronous, so that all that was said before a kill is heard. */
export const say = (value) => writeSync(1, `${JSON.stringify(value)}\n`);

export const input = () => JSON.parse(process.argv[2]);

/** A text that shares no word with that of any other label, and that no guard takes for a secret. */
export const textOf = (label) =>
  [...createHash("sha256").update(label).digest()]
    .map((byte, at) => `${"bdfgklmnprstvzhj"[byte % 16]}${"aeiou"[byte % 5]}${at % 8 === 7 ? "x " : ""}`)
    .join("")
    .trim();

export const fileOf = (texts) => ({
  name: "records.jsonl",
  content: texts.map((text) => `${JSON.stringify({ text })}\n`).join(""),
});

/** Small enough that a store of a few dozen records seals, joins and rewrites segments. */
export const SMALL_SEGMENTS = { segment: 16, tail: 6 };

/** Gives each text a direction of its own. */
export const embedder = {
  model: "stress",
  embed: (texts) => texts.map((text) => Array.from(createHash("sha256").update(text).digest(), (byte) => byte - 128)),
};

/** Makes a file grow until its file system is full. */
export function fill(ballast) {
  try {
    for (;;) appendFileSync(ballast, Buffer.alloc(4096));
  } catch (error) {
    if (error.code !== "ENOSPC") throw error;
  }
}
