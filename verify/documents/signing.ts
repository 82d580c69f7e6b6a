// What the log key signs of a document. Each version has its own domain, so neither can pass as the other.
import { sha256 } from "@noble/hashes/sha2.js";
import { base64, hex } from "@scure/base";
import { decode, utf8 } from "../core/encoding.js";
import type { VerifierKey } from "../core/note.js";
import { verifyInPieces } from "../core/signature.js";
import { isVersion1, type SignedDocument } from "./formats.js";
import { canonicalPieces, inUtf8 } from "./json.js";

/** Version 2's message. `digest` is the SHA-256 of the canonical JSON, so a document of any length is signed in one pass. */
export const documentMessage = (digest: Uint8Array) => utf8(`memseal-document/2\n${hex.encode(digest)}`);

function* messageOf({ signature: _, ...signed }: SignedDocument): Generator<Uint8Array> {
  const json = inUtf8(canonicalPieces(signed));
  if (isVersion1(signed)) {
    yield utf8("memseal-report/1\n");
    return yield* json;
  }
  const hash = sha256.create();
  for (const piece of json) hash.update(piece);
  yield documentMessage(hash.digest());
}

export function isSignedBy(document: SignedDocument, key: VerifierKey): boolean {
  const signature = decode(base64, document.signature, 64);
  return signature !== undefined && verifyInPieces(signature, messageOf(document), key.publicKey);
}
