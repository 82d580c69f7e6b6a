// The way into this folder. The roots that the reader gave become a function from a token to plain facts.
import { base64 } from "@scure/base";
import type { Certificate } from "pkijs";
import { attempt } from "../core/encoding.js";
import { LIMITS } from "../core/limits.js";
import { unusable } from "../core/problem.js";
import { type InputFile, readWithin } from "../log/folder.js";
import type { OpenToken } from "../log/timestamps.js";
import { readCertificate } from "./certificate.js";
import { leadsToRoot } from "./chain.js";
import { openToken, unlessMalformed } from "./token.js";

export async function trusting(files: InputFile[]): Promise<OpenToken> {
  const roots: Certificate[] = [];
  for (const file of files) roots.push(...certificatesIn(await readWithin(LIMITS.rootsBytes, file), file.name));
  return async (reply) => {
    const token = await openToken(reply, roots);
    const { hash, imprint, time, authority } = token;
    return { hash, imprint, time, authority, isTrusted: await unlessMalformed(leadsToRoot(token, roots)) };
  };
}

const [BEGIN, END] = ["-----BEGIN CERTIFICATE-----", "-----END CERTIFICATE-----"];

/** One in DER, or any number in PEM, however an editor or PowerShell has saved them. */
function certificatesIn(bytes: Uint8Array, name: string): Certificate[] {
  const inDer = attempt(() => readCertificate(bytes));
  if (inDer) return [inDer];
  // PEM is ASCII, so UTF-16 only adds zeros to it.
  const text = new TextDecoder().decode(bytes.filter((byte) => byte !== 0));
  const [, ...blocks] = text.split(BEGIN);
  if (blocks.length === 0) {
    throw unusable("key_malformed", `--tsa-cert takes a root certificate in PEM or DER, and ${name} holds none.`);
  }
  return blocks.map((block) => {
    const encoded = block.slice(0, Math.max(0, block.indexOf(END))).replace(/\s/g, "");
    const certificate = attempt(() => readCertificate(base64.decode(encoded)));
    if (certificate) return certificate;
    throw unusable("key_malformed", `A certificate in ${name} is damaged. Get the file again.`);
  });
}
