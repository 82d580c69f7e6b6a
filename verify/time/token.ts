// What an RFC 3161 reply must be in itself, whoever signed it: docs/formats.md, "Timestamps".
import { equalBytes } from "@noble/ciphers/utils.js";
import { sha1 } from "@noble/hashes/legacy.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex } from "@noble/hashes/utils.js";
import { type AsnType, ObjectIdentifier, OctetString, type Primitive, Sequence } from "asn1js";
import { Certificate, IssuerAndSerialNumber, SignedData, type SignerInfo, TimeStampResp, TSTInfo } from "pkijs";
import { YEAR_10000 } from "../core/dates.js";
import { LIMITS } from "../core/limits.js";
import { Problem } from "../core/problem.js";
import { IMPRINT_HASHES, type TokenFacts } from "../log/timestamps.js";
import {
  allowsUsage,
  derOf,
  EXTENSION,
  engine,
  extensionOf,
  hasStrongKey,
  invalid,
  isSameName,
  isSignedBy,
  isValidAt,
  KEY_USAGE,
  nameOf,
  RSA_KEY,
  readAsn1,
  strongHash,
  TIME_STAMPING,
} from "./certificate.js";

const SIGNED_DATA = "1.2.840.113549.1.7.2";
const TST_INFO = "1.2.840.113549.1.9.16.1.4";
const ATTRIBUTE = {
  contentType: "1.2.840.113549.1.9.3",
  messageDigest: "1.2.840.113549.1.9.4",
  signingCertificate: "1.2.840.113549.1.9.16.2.12",
  signingCertificateV2: "1.2.840.113549.1.9.16.2.47",
};
/** "Granted", and "granted with modifications". */
const GRANTED = [0n, 1n];

export interface Token extends TokenFacts {
  genTime: Date;
  nonce: bigint | undefined;
  /** Undefined if it carries no certificate and its signer's was not given. Then its signature has not been checked. */
  signer: { certificate: Certificate; fingerprint: string } | undefined;
  /** They can lead to a root, and none of them is one. */
  carried: Certificate[];
}

/** Whatever pkijs cannot read, it throws at. */
export const unlessMalformed = <Result>(work: Promise<Result>): Promise<Result> =>
  work.catch((error) =>
    Promise.reject(error instanceof Problem ? error : invalid("is not a well-formed RFC 3161 reply")),
  );

/** `given` are searched for the signer, after the token's own certificates. */
export const openToken = (reply: Uint8Array, given: Certificate[] = []): Promise<Token> =>
  unlessMalformed(checkedToken(reply, given));

async function checkedToken(reply: Uint8Array, given: Certificate[]): Promise<Token> {
  const { content, signerInfo, carried } = readReply(reply);
  const info = readInfo(content);
  checkSignedAttributes(signerInfo, content);
  const certificate = [...carried, ...given].find((one) => isSignerOf(signerInfo, one));
  if (!certificate && carried.length > 0) throw invalid("does not carry the certificate that its signer names");
  if (!certificate) return { ...info, authority: "unnamed", signer: undefined, carried };
  await checkSignature(signerInfo, certificate);
  checkMayStamp(certificate, info.genTime);
  const signer = { certificate, fingerprint: bytesToHex(sha256(derOf(certificate))) };
  return { ...info, authority: nameOf(certificate), signer, carried };
}

const partsOf = (value: AsnType | undefined): AsnType[] => (value as Sequence).valueBlock.value;
const bytesOf = (value: AsnType | undefined): Uint8Array => (value as Primitive).valueBlock.valueHexView;

/** pkijs reads an integer of four bytes or more as 0. */
function wholeNumber(value: AsnType | undefined): bigint {
  const bytes = bytesOf(value);
  if ((bytes[0] ?? 0x80) >= 0x80) throw new Error("Not a whole number");
  return BigInt(`0x${bytesToHex(bytes)}`);
}

function readReply(reply: Uint8Array) {
  const schema = readAsn1(reply);
  const status = wholeNumber(partsOf(partsOf(schema)[0])[0]);
  if (!GRANTED.includes(status))
    throw invalid(`was refused by its authority, with status ${BigInt.asUintN(8, status)}`);
  const { timeStampToken: token } = new TimeStampResp({ schema });
  if (token?.contentType !== SIGNED_DATA) throw invalid("holds no signed data");
  const { encapContentInfo, signerInfos, certificates = [] } = new SignedData({ schema: token.content });
  const { eContentType, eContent } = encapContentInfo;
  if (eContentType !== TST_INFO || !eContent) throw invalid("signs something other than a time");
  const [signerInfo] = signerInfos;
  if (!signerInfo || signerInfos.length > 1) throw invalid("does not have exactly one signer");
  if (certificates.length > LIMITS.tokenCertificates) throw invalid("carries too many certificates");
  const carried = certificates.filter((one) => one instanceof Certificate);
  return { content: new Uint8Array(eContent.getValue()), signerInfo, carried };
}

function readInfo(content: Uint8Array) {
  const schema = readAsn1(content);
  const [version, , , , stated, next] = partsOf(schema);
  const { messageImprint, genTime, nonce, extensions = [] } = new TSTInfo({ schema });
  if (wholeNumber(version) !== 1n) throw invalid("is not of version 1");
  if (extensions.some(({ critical }) => critical)) throw invalid("has a critical extension");
  // With no Z it would be read in this machine's time zone.
  if (!/^\d{14}(\.\d+)?Z$/.test(new TextDecoder().decode(bytesOf(stated)))) throw invalid("gives no time in UTC");
  const time = (genTime.getTime() + accuracyInMs(next)) / 1000;
  if (!(time >= 0 && time < YEAR_10000)) throw invalid("gives a time that is out of range");
  const hash = strongHash(messageImprint.hashAlgorithm.algorithmId, "its message");
  return { hash, imprint: bytesToHex(bytesOf(messageImprint.hashedMessage)), time, genTime, nonce: nonce?.toBigInt() };
}

/** By the number of its tag: millis, micros, and seconds, which are a plain integer. */
const MICROS_IN = [1000, 1, 1_000_000];

/** The true time may be this much later than the stated one. */
function accuracyInMs(accuracy: AsnType | undefined): number {
  if (!(accuracy instanceof Sequence)) return 0;
  const micros = partsOf(accuracy).map(
    (part) => Number(wholeNumber(part)) * (MICROS_IN[part.idBlock.tagNumber] ?? NaN),
  );
  return Math.ceil(micros.reduce((sum, part) => sum + part, 0) / 1000);
}

/** An attribute that came twice could mean one thing here and another elsewhere. */
function attributeOf({ signedAttrs }: SignerInfo, id: string): AsnType | undefined {
  const values = (signedAttrs?.attributes ?? []).filter(({ type }) => type === id).flatMap(({ values }) => values);
  if (values.length > 1) throw invalid("repeats a signed attribute");
  return values[0];
}

const digestOf = ({ digestAlgorithm }: SignerInfo) => strongHash(digestAlgorithm.algorithmId, "what it signs");

/** The signature is over these attributes, so they alone tie it to the time and the imprint. */
function checkSignedAttributes(signerInfo: SignerInfo, content: Uint8Array): void {
  const type = attributeOf(signerInfo, ATTRIBUTE.contentType);
  if (!(type instanceof ObjectIdentifier && type.getValue() === TST_INFO)) throw invalid("is not signed as a time");
  const digest = attributeOf(signerInfo, ATTRIBUTE.messageDigest);
  if (!(digest instanceof OctetString && equalBytes(bytesOf(digest), IMPRINT_HASHES[digestOf(signerInfo)](content)))) {
    throw invalid("is not as its authority signed it");
  }
  if (signerHashesOf(signerInfo).length === 0) throw invalid("does not sign which certificate is its signer's");
}

/** The first ESSCertID and ESSCertIDv2. SHA-1 only names a certificate there, and a root must still vouch for that. */
function signerHashesOf(signerInfo: SignerInfo) {
  const firstIdIn = (id: string) => {
    const attribute = attributeOf(signerInfo, id);
    return attribute ? [partsOf(partsOf(partsOf(attribute)[0])[0])] : [];
  };
  const ofVersion1 = firstIdIn(ATTRIBUTE.signingCertificate).map(([digest]) => ({ hash: sha1, digest }));
  const ofVersion2 = firstIdIn(ATTRIBUTE.signingCertificateV2).map(([first, second]) => {
    if (!(first instanceof Sequence)) return { hash: sha256, digest: first };
    const name = strongHash((partsOf(first)[0] as ObjectIdentifier).getValue(), "its signer's certificate");
    return { hash: IMPRINT_HASHES[name], digest: second };
  });
  return [...ofVersion1, ...ofVersion2];
}

function isSignerOf(signerInfo: SignerInfo, certificate: Certificate): boolean {
  const { sid } = signerInfo;
  const keyId = extensionOf(certificate, EXTENSION.subjectKeyId)?.parsedValue;
  const isNamed =
    sid instanceof IssuerAndSerialNumber
      ? isSameName(sid.issuer, certificate.issuer) && sid.serialNumber.isEqual(certificate.serialNumber)
      : keyId instanceof OctetString && equalBytes(bytesOf(keyId), bytesOf(sid));
  if (!isNamed) return false;
  const der = derOf(certificate);
  return signerHashesOf(signerInfo).every(({ hash, digest }) => equalBytes(hash(der), bytesOf(digest)));
}

async function checkSignature(signerInfo: SignerInfo, signer: Certificate): Promise<void> {
  const { signedAttrs, signature, signatureAlgorithm: algorithm } = signerInfo;
  const hash = digestOf(signerInfo);
  const namesNoHash = algorithm.algorithmId === RSA_KEY;
  if (!hasStrongKey(signer) || !(namesNoHash || engine.getHashAlgorithm(algorithm) === hash)) {
    throw invalid("is signed with a key or an algorithm that is not accepted");
  }
  const signed = new Uint8Array(signedAttrs?.encodedValue ?? []);
  if (await isSignedBy(signer, signed, signature, algorithm, namesNoHash ? hash : undefined)) return;
  throw invalid("has a signature that does not verify");
}

/** RFC 3161, 2.3. Without it, any customer of a certificate authority could state a time. */
function checkMayStamp(signer: Certificate, genTime: Date): void {
  const usage = extensionOf(signer, EXTENSION.extendedKeyUsage);
  const isForTimeAlone = usage?.critical && String(usage.parsedValue.keyPurposes) === TIME_STAMPING;
  if (!isForTimeAlone || !allowsUsage(signer, KEY_USAGE.digitalSignature | KEY_USAGE.nonRepudiation)) {
    throw invalid("is signed under a certificate that is not for timestamping alone");
  }
  if (!isValidAt(signer, genTime)) throw invalid("bears a time at which its signer's certificate was not valid");
}
