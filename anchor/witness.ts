// Collects cosignatures, by c2sp.org/tlog-witness.
import { badInput, MemsealError } from "../base/error.js";
import { withoutEndSlashes } from "../base/paths.js";
import { parseCount } from "../verify/core/encoding.js";
import { type Checkpoint, type NoteKey, openCheckpoint } from "../verify/core/note.js";
import { cosignaturesOn, isWitnessName, parseWitnessKey } from "../verify/core/witness.js";
import { hostOf } from "../verify/solana/http.js";
import { couldNotCheck, unlessRejected, wouldFork } from "./errors.js";
import { base64 } from "./hash.js";
import type { PlaceNote } from "./journal.js";
import type { PlaceAddress } from "./places.js";
import { post } from "./post.js";
import { keptWitnessUrl, readUrl } from "./settings.js";
import type { SignedLog } from "./source.js";

export interface Witness {
  key: NoteKey;
  url: string;
  /** What the journal may keep of it. */
  kept: PlaceNote["witness"];
}

export const witnessAddress = ({ key }: Witness): PlaceAddress => ({ kind: "witness", place: key.name });

const REPLY_BYTES = 16 * 1024;
/** The first asks from size 0, which makes the witness say where it stands. The third allows for a race. */
const ATTEMPTS = 3;

/** Reads `KEY@URL` or `KEY@file:PATH`. Without its key, a witness's answer could not be checked before it is published. */
export function parseWitness(text: string): Witness {
  const inFile = text.indexOf("@file:");
  const at = inFile >= 0 ? inFile : text.lastIndexOf("@");
  const [key, given] = [text.slice(0, Math.max(0, at)).trimStart(), text.slice(at + 1).trimEnd()];
  const url = readUrl(given);
  if (!/^\S+$/.test(key) || !/^https?:\/\/[^\s@?#]+$/.test(url) || !URL.canParse(url)) {
    throw badInput("A witness is given as KEY@URL: its verifier key, an @, and its http:// or https:// URL.");
  }
  const witness = { key: parseWitnessKey(key), url: withoutEndSlashes(url), kept: { key, url: keptWitnessUrl(given) } };
  if (isWitnessName(witness.key.name)) return witness;
  throw badInput(
    "A witness's name is at most 100 letters, digits and . : / _ - @ ~ %, or readers would refuse its line.",
  );
}

export const parseWitnesses = (given: string[] | undefined) => [...new Set(given)].map(parseWitness);

async function askAt(url: string, body: string): Promise<{ status: number; text: string }> {
  try {
    const { status, bytes } = await post(url, body, REPLY_BYTES);
    return { status, text: bytes.toString() };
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
    const { status, text } = await askAt(`${url}/add-checkpoint`, lines.join("\n"));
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

/** Where a witness stands. It is shown only the checkpoint that it last cosigned, so it learns nothing and does not move. */
export async function sizeAtWitness({ source, key, head }: SignedLog, witness: Witness, cosigned: number) {
  const name = `witness ${witness.key.name}`;
  if (cosigned > head.size) throw wouldFork(name, cosigned);
  const last = cosigned === head.size ? head : openCheckpoint(source.checkpointAt(cosigned), key);
  const { status, text } = await askAt(`${witness.url}/add-checkpoint`, `old ${cosigned}\n\n${last.note}`);
  if (status === 200 && cosignatureIn(text, last, witness.key)) return cosigned;
  if (status !== 409 && status !== 422) {
    throw couldNotCheck("witness_unreachable", `The ${name} answered ${status}, with no valid cosignature.`);
  }
  const itsSize = (status === 409 ? parseCount(text.trim()) : undefined) ?? cosigned;
  const hasOtherRoot = itsSize === cosigned;
  if (hasOtherRoot || itsSize > head.size) throw wouldFork(name, itsSize);
  return itsSize;
}

/** The log's checkpoint with a line from every witness. It fails if any of them does. */
export async function cosign(log: SignedLog, witnesses: Witness[]): Promise<Checkpoint> {
  const lines = await Promise.all(witnesses.map((witness) => ask(log, witness)));
  return { ...log.head, note: log.head.note + lines.join("") };
}
