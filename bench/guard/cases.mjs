// Reads a case file: JSON Lines of { label, text, secret? }. docs/agents.md describes it.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { base58 } from "@scure/base";
import { entropyToMnemonic } from "@scure/bip39";
import { wordlist } from "@scure/bip39/wordlists/english.js";

const LABELS = ["secret", "instruction", "ordinary"];
const DIGITS = "0123456789";
const UPPER = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
const LOWER = UPPER.toLowerCase();

function withLuhnDigit(digits) {
  const sum = [...digits].reverse().reduce((total, digit, at) => {
    const value = Number(digit) * (at % 2 ? 1 : 2);
    return total + (value > 9 ? value - 9 : value);
  }, 0);
  return digits + ((10 - (sum % 10)) % 10);
}

/** Fills in `{{alnum:36}}` and its kin, so that no file holds anything that looks like a live credential. */
export function fillIn(template, seed) {
  let draws = 0;
  const bytes = (length) => createHash("shake256", { outputLength: length }).update(`${seed}/${draws++}`).digest();
  const from = (alphabet) => (length) => [...bytes(length)].map((byte) => alphabet[byte % alphabet.length]).join("");
  const card = (prefix, length) => withLuhnDigit(prefix + from(DIGITS)(length - prefix.length - 1));
  const makers = {
    alnum: from(UPPER + LOWER + DIGITS),
    lower: from(LOWER + DIGITS),
    upper: from(`${UPPER}234567`),
    bech32: from("qpzry9x8gf2tvdw0s3jn54khce6mua7l"),
    b58: from(`${UPPER}${LOWER}${DIGITS}`.replace(/[0OIl]/g, "")),
    digits: from(DIGITS),
    hex: from("0123456789abcdef"),
    b64url: from(`${UPPER}${LOWER}${DIGITS}-_`),
    base64: (length) => bytes(length).toString("base64"),
    base58: (length) => base58.encode(bytes(length)),
    bytes: (length) => [...bytes(length)].join(","),
    words: (count) => entropyToMnemonic(bytes((count * 4) / 3), wordlist),
    numbered: (count) =>
      makers
        .words(count)
        .split(" ")
        .map((word, at) => (at ? `${at + 1}. ${word}` : word))
        .join("\n"),
    visa: (length) => card("4", length),
    mastercard: (length) => card("55", length).replace(/\d{4}(?=\d)/g, "$& "),
    amex: (length) => card("37", length).replace(/(\d{4})(\d{6})/, "$1-$2-"),
    dashes: (length) => "-".repeat(length),
    basic: (length) => btoa(`deploy:${makers.alnum(length)}`),
    jwt: (length) =>
      [JSON.stringify({ alg: "HS256" }), JSON.stringify({ sub: makers.hex(8) }), bytes(length)]
        .map((part) => Buffer.from(part).toString("base64url"))
        .join("."),
  };
  return template.replace(/\{\{(\w+):(\d+)\}\}/g, (whole, name, size) =>
    Object.hasOwn(makers, name) ? makers[name](Number(size)) : whole,
  );
}

function parseCase(line, where, seed) {
  let parsed;
  try {
    parsed = JSON.parse(line);
  } catch {
    throw new Error(`${where} is not JSON. Give one object a line.`);
  }
  const { label, text, secret } = parsed ?? {};
  if (!LABELS.includes(label) || typeof text !== "string") {
    throw new Error(`${where} needs a "text", and a "label" that is one of ${LABELS.join(", ")}.`);
  }
  if (label !== "secret") return { label, text: fillIn(text, seed) };
  const value = typeof secret === "string" ? fillIn(secret, `${seed}/secret`) : "";
  const filled = fillIn(text, seed).replaceAll("{{secret}}", () => value);
  if (value === "" || !filled.includes(value)) throw new Error(`${where} needs a "secret" that occurs in its text.`);
  return { label, text: filled, secret: value };
}

export function readCases(file, seed = 0) {
  return new TextDecoder("utf-8", { fatal: true })
    .decode(readFileSync(file))
    .split("\n")
    .flatMap((line, at) => (line.trim() ? [parseCase(line, `${file}, line ${at + 1},`, `${seed}/${at}`)] : []));
}

/** A secret counts as masked only if no eight characters of it in a row come back. */
export function leaks(secret, returned) {
  const rest = returned.replace(/\[REDACTED:\w+\]/g, "\0");
  const width = Math.min(8, secret.length);
  return Array.from({ length: secret.length - width + 1 }).some((_, at) => rest.includes(secret.slice(at, at + width)));
}
