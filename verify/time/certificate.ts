// Certificates, and the algorithms that are accepted. pkijs reads the ASN.1, and WebCrypto checks each signature.
import { equalBytes } from "@noble/ciphers/utils.js";
import { bytesToHex } from "@noble/hashes/utils.js";
import { type AsnType, type BitString, fromBER, type OctetString } from "asn1js";
import { type AlgorithmIdentifier, Certificate, CryptoEngine, type Extension, RSAPublicKey } from "pkijs";
import { failed } from "../core/problem.js";
import { type HashName, IMPRINT_HASHES } from "../log/timestamps.js";

/** Our own, since pkijs keeps its default in a global that any program can set. */
export const engine = new CryptoEngine({ name: "webcrypto", crypto: globalThis.crypto });

export const invalid = (what: string) => failed("timestamp_invalid", `The timestamp ${what}.`);

/** One value, with nothing after it. */
export function readAsn1(bytes: Uint8Array): AsnType {
  const { offset, result } = fromBER(bytes);
  if (offset !== bytes.length) throw new Error("Not one ASN.1 value");
  return result;
}

export const readCertificate = (der: Uint8Array) => new Certificate({ schema: readAsn1(der) });
export const derOf = (certificate: Certificate) => new Uint8Array(certificate.toSchema().toBER());

const HASH_IDS: Record<string, HashName> = {
  "2.16.840.1.101.3.4.2.1": "SHA-256",
  "2.16.840.1.101.3.4.2.2": "SHA-384",
  "2.16.840.1.101.3.4.2.3": "SHA-512",
};

/** SHA-1 and MD5 have collisions, so one token could stand for two messages. */
export function strongHash(id: string, what: string): HashName {
  const name = HASH_IDS[id];
  if (name) return name;
  throw invalid(`hashes ${what} with something other than SHA-256, SHA-384 or SHA-512`);
}

export const signsStrongHash = (algorithm: AlgorithmIdentifier): boolean =>
  Object.hasOwn(IMPRINT_HASHES, engine.getHashAlgorithm(algorithm));

export const RSA_KEY = "1.2.840.113549.1.1.1";
const EC_KEY = "1.2.840.10045.2.1";
const LEAST_MODULUS = 1n << 2047n;

/** WebCrypto has no curve smaller than P-256. */
export function hasStrongKey({ subjectPublicKeyInfo: key }: Certificate): boolean {
  if (key.algorithm.algorithmId === EC_KEY) return true;
  if (!(key.parsedKey instanceof RSAPublicKey)) return false;
  // pkijs drops the leading zero, so its own reading of the modulus is negative.
  return BigInt(`0x0${bytesToHex(key.parsedKey.modulus.valueBlock.valueHexView)}`) >= LEAST_MODULUS;
}

/** A signature or key that cannot even be read does not verify. `hash` is for an algorithm that names none. */
export const isSignedBy = (
  { subjectPublicKeyInfo: key }: Certificate,
  signed: Uint8Array,
  signature: BitString | OctetString,
  algorithm: AlgorithmIdentifier,
  hash?: HashName,
): Promise<boolean> =>
  engine.verifyWithPublicKey(new Uint8Array(signed), signature, key, algorithm, hash).catch(() => false);

export const isSameName = (one: Certificate["issuer"], other: Certificate["issuer"]): boolean =>
  equalBytes(new Uint8Array(one.valueBeforeDecode), new Uint8Array(other.valueBeforeDecode));

export const EXTENSION = {
  subjectKeyId: "2.5.29.14",
  keyUsage: "2.5.29.15",
  subjectAltName: "2.5.29.17",
  basicConstraints: "2.5.29.19",
  nameConstraints: "2.5.29.30",
  policies: "2.5.29.32",
  policyMappings: "2.5.29.33",
  policyConstraints: "2.5.29.36",
  extendedKeyUsage: "2.5.29.37",
  inhibitAnyPolicy: "2.5.29.54",
};
export const TIME_STAMPING = "1.3.6.1.5.5.7.3.8";
export const KEY_USAGE = { digitalSignature: 0x80, nonRepudiation: 0x40, keyCertSign: 0x04 };

export const extensionOf = ({ extensions }: Certificate, id: string): Extension | undefined =>
  extensions?.find(({ extnID }) => extnID === id);

/** A certificate that states no key usage allows any. */
export function allowsUsage(certificate: Certificate, anyOf: number): boolean {
  const usage = extensionOf(certificate, EXTENSION.keyUsage);
  return !usage || (usage.parsedValue.valueBlock.valueHexView[0] & anyOf) !== 0;
}

export const isValidAt = ({ notBefore, notAfter }: Certificate, time: Date): boolean =>
  notBefore.value <= time && time <= notAfter.value;

const [COMMON_NAME, ORGANISATION] = ["2.5.4.3", "2.5.4.10"];

/** Cut down to what `isAuthorityName` takes, since it goes into verdicts and pages. */
export function nameOf({ subject }: Certificate): string {
  const part = (id: string) => subject.typesAndValues.find(({ type }) => type === id)?.value.valueBlock.value;
  const given = String(part(COMMON_NAME) ?? part(ORGANISATION) ?? "");
  const words = given.match(/[A-Za-z\d\u00c0-\u024f][A-Za-z\d\u00c0-\u024f.,()-]*/g) ?? ["unnamed"];
  return words.join(" ").slice(0, 64).trimEnd();
}
