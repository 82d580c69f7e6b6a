// What the groups of vectors share. Logs are kept as short as their rule allows.
import { createHash } from "node:crypto";
import { Point } from "@noble/ed25519";
import { leafOf, TestLog } from "../../test/verify/writer.js";

export const PARTY = "ab".repeat(16);
export const NO_SUCH_ID = "cd".repeat(16);

/** A log of its genesis, and of what `write` adds. */
export function logWith(write = () => {}) {
  const log = new TestLog().grow(1);
  write(log);
  return log;
}

export const logOf = (size) => new TestLog().grow(size);

export function edited(value, edit) {
  const copy = structuredClone(value);
  edit(copy);
  return copy;
}

/** Rewrites the newest entry before anything signs it. */
export function respell(log, edit) {
  log.texts.push(edit(log.texts.pop()));
  log.leaves.splice(-1, 1, leafOf(log.texts.at(-1)));
}

export const RECORD = {
  text: "Likes tea.",
  scope: "global",
  kind: "preference",
  origin: "user",
  importance: 0.5,
  state: { status: "active", confidence: 1 },
};

export const remember = (log, body = {}, fields = {}) =>
  log.sealed({ type: "record", status: "active", ...fields }, log.nextId(), { ...RECORD, ...body });

export const request = (log, body = {}) => log.sealed({ type: "erasure" }, "store", { selector: "ids", ...body });

export const bury = (log, erasure, record) => log.append({ type: "tombstone", erasure, record });

export const forget = (log, record, body) => bury(log, request(log, body), record);

const ORDER = Point.CURVE().n;
const numberOf = (bytes) => BigInt(`0x${Buffer.from(bytes).reverse().toString("hex")}`);
const bytesOf = (number) => Buffer.from(number.toString(16).padStart(64, "0"), "hex").reverse();
const sha512 = (...parts) => parts.reduce((hash, part) => hash.update(part), createHash("sha512")).digest();

/** The neutral point, under which anyone can sign. */
export const NEUTRAL = Buffer.from(Point.ZERO.toBytes());

/** A key plus (0, -1), the point of order 2. */
export const withTorsion = (publicKey) =>
  Buffer.from(
    Point.fromBytes(publicKey)
      .add(Point.fromBytes(bytesOf(Point.CURVE().p - 1n)))
      .toBytes(),
  );

/** Holds by RFC 8032's equation, with a nonce of 0. */
export function signWithNeutralR({ seed, publicKey }, message) {
  const secret = (numberOf(sha512(seed).subarray(0, 32)) & (2n ** 254n - 8n)) | (2n ** 254n);
  return Buffer.concat([NEUTRAL, bytesOf((numberOf(sha512(NEUTRAL, publicKey, message)) * secret) % ORDER)]);
}

export const withLargeS = (signature) =>
  Buffer.concat([signature.subarray(0, 32), bytesOf(numberOf(signature.subarray(32)) + ORDER)]);
