// One statement of a succession, on its own: docs/formats.md, "Succession".
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, concatBytes, hexToBytes } from "@noble/hashes/utils.js";
import { base64 } from "@scure/base";
import { attempt, decode, isHash, parseCount, utf8 } from "./encoding.js";
import { LIMITS } from "./limits.js";
import type { TreeHead } from "./merkle.js";
import { lineOf, parseVerifierKey, type VerifierKey } from "./note.js";
import { isAdmissibleKey, verifySignature } from "./signature.js";

export const STATEMENT_START = "memseal-succession/1;";

interface Signed {
  text: string;
  /** What the log key signed. A statement is the same one before and after it is endorsed. */
  body: string;
  /** The successor key that signed it too, if one did. */
  by?: Uint8Array;
}

export interface Succession extends Signed {
  next: VerifierKey;
  lastGood: TreeHead;
  /** The last good head, and the owner's newest anchors before it. */
  goodHeads: TreeHead[];
}

export interface Replacement extends Signed {
  /** The `seal.key` of the event that commits to the next successor key. */
  commitment: string;
}

export type Statement = Succession | Replacement;
export const isSuccession = (statement: Statement): statement is Succession => "next" in statement;

function sealKeyOf(label: string, publicKey: Uint8Array): string {
  const bodyKey = sha256(concatBytes(utf8(`${label}\n`), publicKey));
  return bytesToHex(sha256(concatBytes(utf8("memseal-key/1\n"), bodyKey)));
}

/** The `seal.key` of the `successor` event that commits to a key, and of the one that marks it as replaced. */
export const commitmentTo = (publicKey: Uint8Array) => sealKeyOf("memseal-successor/1", publicKey);
export const markOfReplaced = (publicKey: Uint8Array) => sealKeyOf("memseal-successor-replaced/1", publicKey);

const FIELDS =
  /^[^;]+;old=([^;]+);(new=[^;]+;log=[^;]+(?:;anchored=[^;]+)?|next=[^;]+);sig=([^;]+)(?:;by=([^;]+);endorsed=([^;]+))?$/;

function isSignedUpTo(field: string, text: string, signature: string | undefined, publicKey: Uint8Array): boolean {
  const bytes = decode(base64, signature, 64);
  return bytes !== undefined && verifySignature(bytes, utf8(text.slice(0, text.indexOf(`;${field}=`))), publicKey);
}

function parseHead(text: string): TreeHead | undefined {
  const [sizeText, root, ...more] = text.split(":");
  const size = parseCount(sizeText);
  return size && isHash(root) && more.length === 0 ? { size, root: hexToBytes(root) } : undefined;
}

function contentOf(fields: string): Omit<Succession, keyof Signed> | Omit<Replacement, keyof Signed> | undefined {
  const [first = "", log, anchored] = fields.split(";").map((field) => field.slice(field.indexOf("=") + 1));
  if (log === undefined) return isHash(first) ? { commitment: first } : undefined;
  const next = attempt(() => parseVerifierKey(first));
  const lastGood = parseHead(log);
  const earlier = anchored?.split(",").map(parseHead) ?? [];
  if (!next || lineOf(next) !== first || !lastGood) return undefined;
  const areEarlier = earlier.every((head): head is TreeHead => head !== undefined && head.size < lastGood.size);
  return areEarlier ? { next, lastGood, goodHeads: [lastGood, ...earlier] } : undefined;
}

/** Undefined unless `key` signed it. Anyone can post a memo or drop a file, so anything else is not even a fault. */
export function openStatement(text: string, key: VerifierKey): Statement | undefined {
  if (text.length > LIMITS.statementBytes || !text.startsWith(STATEMENT_START)) return undefined;
  const [, old, fields = "", signature, byHex, endorsement] = FIELDS.exec(text) ?? [];
  if (old !== lineOf(key) || !isSignedUpTo("sig", text, signature, key.publicKey)) return undefined;
  const content = contentOf(fields);
  const signed = content && { ...content, text, body: text.slice(0, text.indexOf(";sig=")) };
  if (!signed || byHex === undefined) return signed;
  const by = isHash(byHex) ? hexToBytes(byHex) : undefined;
  return by && isAdmissibleKey(by) && isSignedUpTo("endorsed", text, endorsement, by) ? { ...signed, by } : undefined;
}

export const openStatements = (texts: string[], key: VerifierKey): Statement[] =>
  [...new Set(texts)].flatMap((text) => openStatement(text, key) ?? []);

/** One of each, endorsed if it has been. */
export function distinct<One extends Statement>(statements: One[]): One[] {
  const byBody = new Map<string, One>();
  for (const statement of statements) if (!byBody.get(statement.body)?.by) byBody.set(statement.body, statement);
  return [...byBody.values()];
}

/** As a problem's evidence. A thief can sign any number. */
export const textsOf = (statements: Statement[]): string[] => statements.slice(0, 20).map(({ text }) => text);
