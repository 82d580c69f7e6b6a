// Collects cosignatures, by c2sp.org/tlog-witness.
import { badInput, MemsealError } from "../base/error.js";
import { withoutEndSlashes } from "../base/paths.js";
import { parseCount } from "../verify/core/encoding.js";
import type { Checkpoint, NoteKey } from "../verify/core/note.js";
import { cosignaturesOn, isWitnessName, parseWitnessKey } from "../verify/core/witness.js";
import { hostOf } from "../verify/solana/http.js";
import { couldNotCheck, unlessRejected, wouldFork } from "./errors.js";
import { base64 } from "./hash.js";
import type { SignedLog } from "./source.js";

export interface Witness {
  key: NoteKey;
  url: string;
}

const TIMEOUT_MS = 30_000;
const REPLY_BYTES = 16 * 1024;
/** The first asks from size 0, which makes the witness say where it stands. The third allows for a race. */
const ATTEMPTS = 3;

/** Reads `KEY@URL`. Without its key, a witness's answer could not be checked before it is published. */
export function parseWitness(text: string): Witness {
  const [, key, url] = /^(\S+)@(https?:\/\/[^\s@?#]+)$/.exec(text.trim()) ?? [];
  if (!key || !url || !URL.canParse(url)) {
    throw badInput("A witness is given as KEY@URL: its verifier key, an @, and its http:// or https:// URL.");
  }
  const witness = { key: parseWitnessKey(key), url: withoutEndSlashes(url) };
  if (isWitnessName(witness.key.name)) return witness;
  throw badInput(
    "A witness's name is at most 100 letters, digits and . : / _ - @ ~ %, or readers would refuse its line.",
  );
}

async function post(url: string, body: string): Promise<{ status: number; text: string }> {
  try {
    const response = await fetch(url, {
      method: "POST",
      body,
      redirect: "error",
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    const chunks: Uint8Array[] = [];
    let length = 0;
    for await (const chunk of response.body ?? []) {
      length += chunk.length;
      if (length > REPLY_BYTES) break;
      chunks.push(chunk);
    }
    return { status: response.status, text: Buffer.concat(chunks).toString() };
  } catch (cause) {
    throw couldNotCheck("witness_unreachable", `The witness at ${hostOf(url)} could not be reached.`, cause);
  }
}

/** The witness's own valid line, out of all that it sent. */
function cosignatureIn(reply: string, head: Checkpoint, key: NoteKey): string | undefined {
  // A witness may also sign under the same name with a key of another type.
  const lines = reply.split("\n").filter((line) => line.startsWith(`— ${key.name} `));
  const isValid = (line: string) => cosignaturesOn([head.note + line], [key]).length > 0;
  return unlessRejected(() => lines.map((line) => `${line}\n`).find(isValid));
}

async function ask({ source, head }: SignedLog, { key, url }: Witness): Promise<string> {
  const witness = `witness ${key.name}`;
  let oldSize = 0;
  for (let attempt = 1; ; attempt++) {
    const proof = oldSize > 0 && oldSize < head.size ? source.consistencyProof(oldSize, head.size) : [];
    const lines = [`old ${oldSize}`, ...proof.map(base64), "", head.note];
    const { status, text } = await post(`${url}/add-checkpoint`, lines.join("\n"));
    const itsSize = status === 409 ? parseCount(text.trim()) : undefined;
    const rejectsProof = status === 422;
    const isAhead = itsSize !== undefined && itsSize > head.size;
    // A conflict at the very size that we named can only be over the root.
    const hasOtherRoot = status === 409 && oldSize === head.size && (itsSize === undefined || itsSize === oldSize);
    if (rejectsProof || isAhead || hasOtherRoot) throw wouldFork(witness, itsSize ?? oldSize);
    if (status === 403 || status === 404) {
      const message = `The ${witness} does not know this log. Give its operator the key that \`memseal identity\` prints.`;
      throw new MemsealError("witness_refused", message);
    }
    if (itsSize !== undefined && attempt < ATTEMPTS) {
      oldSize = itsSize;
      continue;
    }
    if (status !== 200) throw couldNotCheck("witness_unreachable", `The ${witness} answered ${status}.`);
    const line = cosignatureIn(text, head, key);
    if (line) return line;
    throw couldNotCheck("witness_bad_reply", `${hostOf(url)} sent no valid cosignature under the key of ${witness}.`);
  }
}

/** The log's checkpoint with a line from every witness. It fails if any of them does. */
export async function cosign(log: SignedLog, witnesses: Witness[]): Promise<Checkpoint> {
  const lines = await Promise.all(witnesses.map((witness) => ask(log, witness)));
  return { ...log.head, note: log.head.note + lines.join("") };
}
