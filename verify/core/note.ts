// C2SP signed notes and checkpoints, and the one-line verifier key that opens them.
// docs/formats.md, "Verifier key" and "Tree and checkpoints".
import { equalBytes } from "@noble/ciphers/utils.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { concatBytes } from "@noble/hashes/utils.js";
import { base58, base64, hex } from "@scure/base";
import { decode, parseCount, utf8 } from "./encoding.js";
import { LIMITS } from "./limits.js";
import type { TreeHead } from "./merkle.js";
import { failed, unusable } from "./problem.js";
import { isAdmissibleKey, verifySignature } from "./signature.js";

export const KEY_TYPE = { log: 0x01, witness: 0x04 } as const;

export interface NoteKey {
  name: string;
  id: Uint8Array;
  publicKey: Uint8Array;
}

/** `name` is the log's origin, `publicKey` the log key, and `anchorAddress` the anchor key in base58. */
export interface VerifierKey extends NoteKey {
  anchorKey: Uint8Array;
  anchorAddress: string;
  /** The origins of the logs that it was followed from. */
  formerNames?: string[];
}

export interface SignatureLine {
  name: string;
  id: Uint8Array;
  signature: Uint8Array;
}

export interface Checkpoint extends TreeHead {
  origin: string;
  /** The whole signed note. */
  note: string;
}

const keyId = (name: string, type: number, publicKey: Uint8Array) =>
  sha256(concatBytes(utf8(`${name}\n`), Uint8Array.of(type), publicKey)).slice(0, 4);

/** Lists of witnesses often give a key with the type of a log's. It is the same key, and it cosigns under its own type. */
export function parseNoteKey(line: string, type: number = KEY_TYPE.log): NoteKey {
  const [, name, id, encoded] = /^([^\s+]{1,256})\+([0-9a-f]{8})\+(\S{44})$/.exec(line.trim()) ?? [];
  const key = decode(base64, encoded, 33);
  if (!name || !key) throw unusable("key_malformed", "A key is one line of the form NAME+ID+KEY, and this is not.");
  const written = key[0] ?? 0;
  const publicKey = key.slice(1);
  if (written !== type && written !== KEY_TYPE.log) {
    throw unusable("key_malformed", `This key is of type ${written}, and type ${type} is needed.`);
  }
  if (hex.encode(keyId(name, written, publicKey)) !== id) {
    throw unusable("key_malformed", "The key's id does not match its name and key. Copy the whole line again.");
  }
  if (!isAdmissibleKey(publicKey)) throw unusable("key_weak", "This is not a sound Ed25519 key.");
  return { name, id: keyId(name, type, publicKey), publicKey };
}

/** A log's key as `memseal identity` prints it. */
export const lineOf = ({ name, id, publicKey }: NoteKey) =>
  `${name}+${hex.encode(id)}+${base64.encode(Uint8Array.of(KEY_TYPE.log, ...publicKey))}`;

export function parseVerifierKey(line: string): VerifierKey {
  const key = parseNoteKey(line);
  const anchorAddress = /^memseal\/(.*)$/.exec(key.name)?.[1];
  const anchorKey = decode(base58, anchorAddress, 32);
  if (!anchorAddress || !anchorKey) {
    throw unusable("key_malformed", "This is not a memseal verifier key, which `memseal identity` prints.");
  }
  if (!isAdmissibleKey(anchorKey)) throw unusable("key_weak", "The anchor key is not a sound Ed25519 key.");
  return { ...key, anchorKey, anchorAddress };
}

/** Splits a note without believing any of it. `text` is what is signed, with its last newline. */
export function parseNote(note: string): { text: string; signatures: SignatureLine[] } {
  const malformed = (why: string) => failed("checkpoint_malformed", `The signed checkpoint ${why}.`);
  if (note.length > LIMITS.noteBytes || utf8(note).length > LIMITS.noteBytes) throw malformed("is too long");
  if (!note.isWellFormed() || /[^\n -\uffff]/.test(note)) throw malformed("holds a control character");
  const split = note.lastIndexOf("\n\n");
  if (split < 0 || !note.endsWith("\n")) throw malformed("lacks its blank line or its last newline");
  const lines = note.slice(split + 2, -1).split("\n");
  if (lines.length > LIMITS.noteSignatures) throw malformed("has too many signatures");
  const signatures = lines.map((line) => {
    const [, name, encoded] = /^— ([^\s+]+) (\S+)$/.exec(line) ?? [];
    const bytes = decode(base64, encoded);
    if (!name || !bytes || bytes.length < 5) throw malformed("has a line that is not a signature");
    return { name, id: bytes.slice(0, 4), signature: bytes.slice(4) };
  });
  return { text: note.slice(0, split + 1), signatures };
}

export const isLineOf = (key: NoteKey, { name, id }: SignatureLine): boolean =>
  name === key.name && equalBytes(id, key.id);

export const signaturesBy = (key: NoteKey, lines: SignatureLine[]): Uint8Array[] =>
  lines.filter((line) => isLineOf(key, line)).map((line) => line.signature);

/** The text of a note that `key` signed. Lines of other keys are left to `checkOtherLines`. */
export function openNote(signed: string, key: NoteKey): string {
  const note = parseNote(signed);
  const signatures = signaturesBy(key, note.signatures);
  if (signatures.length === 0) throw failed("wrong_key", "The checkpoint is signed by another key, not by this one.");
  if (!signatures.every((signature) => verifySignature(signature, utf8(note.text), key.publicKey))) {
    throw failed("signature_invalid", "The checkpoint's signature does not verify.");
  }
  return note.text;
}

export function openCheckpoint(note: string, key: NoteKey): Checkpoint {
  const [origin, sizeLine, rootLine, ...more] = openNote(note, key).slice(0, -1).split("\n");
  const size = parseCount(sizeLine);
  const root = decode(base64, rootLine, 32);
  if (size === undefined || !root || more.length > 0) {
    throw failed("checkpoint_malformed", "The signed text is not an origin, a size and a root.");
  }
  if (origin !== key.name) throw failed("wrong_origin", "The checkpoint is that of another log.");
  return { origin, size, root, note };
}
