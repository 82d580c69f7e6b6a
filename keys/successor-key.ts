// A successor key's file. It is kept offline, and the store holds only a hash of its public half.
import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import * as z from "zod";
import { attempt } from "../base/attempt.js";
import { writeDurably } from "../base/durable-file.js";
import { badInput, MemsealError } from "../base/error.js";
import { readStart } from "../base/small-file.js";
import { savedText } from "../base/text.js";
import { KEY_BYTES } from "./seal.js";
import { ed25519Signer, type Signer } from "./signer.js";

const FAMILY = "memseal-successor-key/";
const FORMAT = `${FAMILY}1`;
const MOST_BYTES = 4096;

const fileSchema = z.object({
  format: z.literal(FORMAT),
  verifier_key: z.string(),
  private_key: z.string().regex(/^[0-9a-f]{64}$/),
});

export interface SuccessorKey extends Signer {
  file: string;
  /** The log that it was made for. It only guards against slips: the commitment decides. */
  verifierKey: string;
}

export function writeSuccessorKey(file: string, verifierKey: string): SuccessorKey {
  if (existsSync(file)) throw new MemsealError("output_exists", `${file} exists. Choose another file.`);
  const seed = randomBytes(KEY_BYTES);
  const json = { format: FORMAT, verifier_key: verifierKey, private_key: seed.toString("hex") };
  writeDurably(file, `${JSON.stringify(json, null, 2)}\n`, { replace: false });
  return { ...ed25519Signer(seed), file, verifierKey };
}

export function readSuccessorKey(file: string): SuccessorKey {
  if (!existsSync(file)) throw badInput(`${file} does not exist.`, "bad_path");
  const bytes = readStart(file, MOST_BYTES + 1);
  // The parser's own message would quote the key.
  const json = bytes.length > MOST_BYTES ? undefined : attempt(() => JSON.parse(savedText(bytes) ?? ""));
  const key = fileSchema.safeParse(json).data;
  if (key) return { ...ed25519Signer(Buffer.from(key.private_key, "hex")), file, verifierKey: key.verifier_key };
  if (String(json?.format).startsWith(FAMILY) && json.format !== FORMAT) {
    throw new MemsealError("format_too_new", `${file} was written by a newer memseal. Upgrade to read it.`);
  }
  throw badInput(`${file} is not a successor key, which \`memseal successor-key\` writes.`, "not_a_successor_key");
}
