// Asks for tokens, and checks each before it is kept. This loads pkijs, so it is imported where it is used.
import { randomBytes } from "node:crypto";
import { unescape as percentDecoded } from "node:querystring";
import { Integer, Null, OctetString } from "asn1js";
import { AlgorithmIdentifier, id_sha256, MessageImprint, TimeStampReq } from "pkijs";
import { LIMITS } from "../../verify/core/limits.js";
import type { TreeHead } from "../../verify/core/merkle.js";
import { asProblem } from "../../verify/core/problem.js";
import { imprintOf } from "../../verify/log/timestamps.js";
import { openToken, type Token } from "../../verify/time/token.js";
import { couldNotCheck } from "../errors.js";
import { base64 } from "../hash.js";
import type { Timestamp } from "../journal.js";
import { post } from "../post.js";
import { headOf } from "../source.js";
import type { Authority } from "./authority.js";

function requestFor(imprint: string, nonce: bigint): Uint8Array<ArrayBuffer> {
  const messageImprint = new MessageImprint({
    hashAlgorithm: new AlgorithmIdentifier({ algorithmId: id_sha256, algorithmParams: new Null() }),
    hashedMessage: new OctetString({ valueHex: Buffer.from(imprint, "hex") }),
  });
  const request = new TimeStampReq({ version: 1, messageImprint, nonce: Integer.fromBigInt(nonce), certReq: true });
  return new Uint8Array(request.toSchema().toBER());
}

async function send({ place, url }: Authority, request: Uint8Array<ArrayBuffer>): Promise<Buffer> {
  // `fetch` refuses a URL with a login in it.
  const bare = Object.assign(new URL(url), { username: "", password: "" });
  const login = Buffer.from(percentDecoded(`${url.username}:${url.password}`)).toString("base64");
  const headers = {
    "content-type": "application/timestamp-query",
    ...(bare.href !== url.href && { authorization: `Basic ${login}` }),
  };
  const unreachable = (why: string) => couldNotCheck("tsa_unreachable", `The authority at ${place} ${why}.`);
  const { status, bytes, isCut } = await post(bare.href, request, LIMITS.tokenBytes, headers).catch(() => {
    throw unreachable("could not be reached, or did not answer in time");
  });
  if (status !== 200 && status !== 201) throw unreachable(`answered ${status}`);
  if (isCut) throw badReply(place, `It has over ${LIMITS.tokenBytes} bytes.`);
  return bytes;
}

const badReply = (place: string, why: string) =>
  couldNotCheck("tsa_bad_reply", `The reply of the authority at ${place} was not kept. ${why}`);

/** Undefined unless the token is over that head, and was checked under a certificate that it carries. */
function keptOf(origin: string, head: TreeHead, reply: Uint8Array, token: Token): Timestamp | undefined {
  const { hash, imprint, time, authority, signer } = token;
  if (!signer || imprint !== imprintOf(origin, head, hash)) return undefined;
  return { ...headOf(head), time, authority, signer: signer.fingerprint, token: base64(reply) };
}

/** The authority learns one hash. Which roots vouch for it is each reader's question, and is not asked here. */
export async function requestTimestamp(authority: Authority, origin: string, head: TreeHead): Promise<Timestamp> {
  const nonce = randomBytes(8).readBigUInt64BE();
  const reply = await send(authority, requestFor(imprintOf(origin, head), nonce));
  const token = await openToken(reply).catch((error) => {
    throw badReply(authority.place, asProblem(error).message);
  });
  if (!token.signer) throw badReply(authority.place, "It lacks its signer's certificate, which was asked for.");
  const kept = token.nonce === nonce && token.hash === "SHA-256" && keptOf(origin, head, reply, token);
  if (kept) return kept;
  throw badReply(authority.place, "It answers another request.");
}

/** A token that came some other way. Undefined unless it is sound, and over the head that `headFor` gives for it. */
export async function foundTimestamp(
  reply: Uint8Array,
  origin: string,
  headFor: (token: Token) => TreeHead | undefined,
): Promise<Timestamp | undefined> {
  const token = await openToken(reply).catch(() => undefined);
  const head = token && headFor(token);
  return token && head && keptOf(origin, head, reply, token);
}
