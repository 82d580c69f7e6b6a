// Holds a prompt and an answer, as the reader has them, against the digests in a decision's reply.
import { hmac } from "@noble/hashes/hmac.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { hex } from "@scure/base";
import { attempt, utf8 } from "../core/encoding.js";
import { LIMITS } from "../core/limits.js";
import { badUsage, failed, unchecked } from "../core/problem.js";
import type { FileCheck } from "../log/files.js";
import { type InputFile, readWithin } from "../log/folder.js";
import type { Digest, ProvenDecision } from "./decision-format.js";

const ROLES = { input: "prompt", output: "answer" } as const;
type Role = keyof typeof ROLES;

export interface GivenText {
  role: Role;
  name: string;
  /** Just as they are. Unlike the verifier's other files, they are not tidied. */
  bytes: Uint8Array;
}

export async function readTexts(files: Partial<Record<Role, InputFile>>): Promise<GivenText[]> {
  const texts = [];
  for (const role of ["input", "output"] as const) {
    const file = files[role];
    if (file) texts.push({ role, name: file.name, bytes: await readWithin(LIMITS.promptBytes, file) });
  }
  return texts;
}

const matches = (bytes: Uint8Array, { salt, digest }: Digest) =>
  hex.encode(hmac(sha256, hex.decode(salt), bytes)) === digest;

type Change = [what: string, forms: (text: string) => string[]];

/** What an editor or a shell does to a text as it saves it. */
const SAVING: Change[] = [
  ["a byte order mark", (text) => [text.replace(/^\ufeff/, "")]],
  ["a final newline", (text) => [text.replace(/\r?\n$/, ""), `${text}\n`]],
  ["line endings", (text) => [text.replaceAll("\r\n", "\n"), text.replace(/\r?\n/g, "\r\n")]],
];

/** The fewest such changes that lead to the recorded text, if any do. */
function savingThatExplains(bytes: Uint8Array, digest: Digest): string[] | undefined {
  const text = attempt(() => new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes));
  if (text === undefined) return undefined;
  const explanations = (form: string, [change, ...rest]: Change[]): string[][] => {
    if (!change) return matches(utf8(form), digest) ? [[]] : [];
    const [what, formsOf] = change;
    const changed = formsOf(form).flatMap((other) => (other === form ? [] : explanations(other, rest)));
    return [...explanations(form, rest), ...changed.map((others) => [what, ...others])];
  };
  return explanations(text, SAVING).sort((a, b) => a.length - b.length)[0];
}

function claimOn({ role, name, bytes }: GivenText, { reply }: ProvenDecision): string {
  const digest = reply?.[role];
  if (!digest) {
    const why = "None was recorded, or the reply went with a record that was erased.";
    throw unchecked(
      "digest_absent",
      `The decision has no digest of its ${ROLES[role]} to hold ${name} against. ${why}`,
    );
  }
  if (matches(bytes, digest)) return `${name} is, byte for byte, the ${ROLES[role]} that was recorded.`;
  const saving = savingThatExplains(bytes, digest);
  const how = saving ? ` It differs only in ${saving.join(" and ")}. Save it again, with the exact bytes.` : "";
  throw failed("digest_mismatch", `${name} is not the ${ROLES[role]} that was recorded.${how}`);
}

export const holdingTexts =
  (check: FileCheck, texts: GivenText[]): FileCheck =>
  (log) => {
    const findings = check(log);
    if (texts.length === 0 || findings.problems?.length) return findings;
    const { decision } = findings.facts;
    if (!decision) throw badUsage("--input and --output go with a decision's proof, and the file is not one.");
    return { ...findings, proven: [...findings.proven, ...texts.map((text) => claimOn(text, decision))] };
  };
