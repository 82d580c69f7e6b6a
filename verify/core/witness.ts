// C2SP cosignatures, version 1. A witness cosigns only a checkpoint that extends the last it saw of that log.
// docs/formats.md, "Cosignatures", and docs/verifying.md, "Witnesses".
import { bytesToHex } from "@noble/hashes/utils.js";
import { type Fixing, YEAR_10000 } from "./dates.js";
import { matches, utf8 } from "./encoding.js";
import type { TreeHead } from "./merkle.js";
import type { Checkpoint, NoteKey, SignatureLine } from "./note.js";
import { isLineOf, KEY_TYPE, parseNote, parseNoteKey, signaturesBy } from "./note.js";
import { badUsage, failed, unchecked, unusable } from "./problem.js";
import { hasAdmissibleCommitment, verifySignature } from "./signature.js";

export interface Quorum {
  witnesses: NoteKey[];
  needed: number;
}

export interface Cosignature {
  witness: string;
  /** In Unix seconds, by the witness's clock. */
  time: number;
}

/** An address, in any script. It has no blank or unseen letter, and no mark that could open a tag or a formula. */
export const isWitnessName = matches(/^(?!.*\p{Default_Ignorable_Code_Point})[\p{L}\d][\p{L}\p{M}\d_.:/@~%-]{0,99}$/u);

export function parseWitnessKey(line: string): NoteKey {
  const key = parseNoteKey(line, KEY_TYPE.witness);
  if (key.name.startsWith("memseal/")) throw unusable("key_malformed", "This is a log's key, and not a witness's.");
  return key;
}

/** A cosignature is a time in 8 bytes, and then a signature. */
function timeOf(cosignature: Uint8Array): number | undefined {
  if (cosignature.length !== 72) return undefined;
  const time = Number(`0x${bytesToHex(cosignature.subarray(0, 8))}`);
  return time < YEAR_10000 ? time : undefined;
}

/** With no number given, every witness is needed. One key under two names is one witness. */
export function parseQuorum(lines: string[], needed?: number): Quorum {
  const witnesses = lines.map(parseWitnessKey);
  const distinct = new Set(witnesses.map(({ publicKey }) => bytesToHex(publicKey))).size;
  const quorum = { witnesses, needed: needed ?? distinct };
  if (!Number.isInteger(quorum.needed) || quorum.needed < 1 || quorum.needed > distinct) {
    throw badUsage(`The quorum must be at least 1, and at most the number of distinct witness keys, ${distinct}.`);
  }
  return quorum;
}

/** The cosignatures on copies of one checkpoint, one for each distinct public key. */
export function cosignaturesOn(notes: string[], witnesses: NoteKey[]): Cosignature[] {
  const found = new Map<string, Cosignature>();
  for (const note of notes.map(parseNote)) {
    for (const witness of witnesses) {
      for (const line of signaturesBy(witness, note.signatures)) {
        const time = timeOf(line);
        const message = utf8(`cosignature/v1\ntime ${time}\n${note.text}`);
        if (time === undefined || !verifySignature(line.subarray(8), message, witness.publicKey)) {
          throw failed("cosignature_invalid", `The cosignature of ${witness.name} does not verify.`);
        }
        found.set(bytesToHex(witness.publicKey), { witness: witness.name, time });
      }
    }
  }
  return [...found.values()];
}

const looksLikeCosignature = ({ name, signature }: SignatureLine) =>
  isWitnessName(name) &&
  !name.startsWith("memseal/") &&
  timeOf(signature) !== undefined &&
  hasAdmissibleCommitment(signature.subarray(8));

export interface OtherLines {
  head: TreeHead;
  /** When the named witnesses saw this checkpoint. */
  fixings: Fixing[];
  /** How many lines are of witnesses that were not named. */
  unverified: number;
}

/** Nothing signs the list of a checkpoint's lines. So one that cannot be verified has no room for anything to read. */
export function checkOtherLines({ note, size, root }: Checkpoint, log: NoteKey, witnesses: NoteKey[]): OtherLines {
  const isNamed = (line: SignatureLine) => [log, ...witnesses].some((key) => isLineOf(key, line));
  const unnamed = parseNote(note).signatures.filter((line) => !isNamed(line));
  if (!unnamed.every(looksLikeCosignature)) {
    const cure = "If it is a witness's, name that witness with --witness.";
    throw failed(
      "line_unsigned",
      `The checkpoint has a line that this key did not sign, and is no cosignature. ${cure}`,
    );
  }
  const cosignatures = cosignaturesOn([note], witnesses);
  const fixings = cosignatures.map(
    ({ witness, time }): Fixing => ({ size, time, kind: "witness", by: `witness ${witness}` }),
  );
  return { head: { size, root }, fixings, unverified: unnamed.length };
}

/** Anyone can strip a cosignature, so too few is "could not check" and no accusation. */
export function checkQuorum(notes: string[], { witnesses, needed }: Quorum): Cosignature[] {
  const found = cosignaturesOn(notes, witnesses);
  if (found.length >= needed) return found;
  throw unchecked("quorum_not_met", `The checkpoint has ${found.length} of the ${needed} cosignatures needed.`);
}
