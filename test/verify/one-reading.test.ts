// What this verifier accepts, any other must accept too, and read in the same way.
import { createHash, createPublicKey, verify } from "node:crypto";
import { Point } from "@noble/ed25519";
import { expect, test } from "vitest";
import { encrypt, hashCiphertext, hashKey } from "../../keys/seal.js";
import { verifySignature } from "../../verify/core/signature.js";
import { openBody } from "../../verify/documents/excerpt.js";
import { sha, TestLog } from "./writer.js";

const hex = (bytes) => Buffer.from(bytes).toString("hex");
const withCode = (code) => expect.objectContaining({ code });

test("a signature whose R has torsion or small order is refused, since libraries disagree on it", () => {
  const order = Point.CURVE().n;
  const [secret, message] = [12345n, Buffer.from("checkpoint")];
  const publicKey = Buffer.from(Point.BASE.multiply(secret).toBytes());
  const jwk = { kty: "OKP", crv: "Ed25519", x: publicKey.toString("base64url") };
  const verdictsWith = (torsion, nonce = 67890n) => {
    const commitment = Point.BASE.multiplyUnsafe(nonce).add(torsion).toBytes();
    const digest = createHash("sha512").update(commitment).update(publicKey).update(message).digest();
    const scalar = (nonce + BigInt(`0x${hex(digest.reverse())}`) * secret) % order;
    const signature = Buffer.concat([commitment, Buffer.from(scalar.toString(16).padStart(64, "0"), "hex").reverse()]);
    const openssl = verify(null, message, createPublicKey({ key: jwk, format: "jwk" }), signature);
    return [openssl, verifySignature(signature, message, publicKey)];
  };
  expect(verdictsWith(Point.ZERO)).toEqual([true, true]);
  expect(verdictsWith(Point.fromHex(`ec${"ff".repeat(30)}7f`))).toEqual([false, false]);
  // R is then the identity, and the equation holds. What OpenSSL says of it depends on its version.
  expect(verdictsWith(Point.ZERO, 0n)[1]).toBe(false);
});

test("a body that gives a member twice, and so reads in two ways, does not open", () => {
  const log = new TestLog().grow(1);
  const open = (json) => {
    const [key, padded] = [sha("key"), Buffer.from(json.padEnd(64))];
    const data = encrypt(key, padded, "store");
    log.append({ type: "erasure", seal: { body: hashCiphertext(data), key: hashKey(key) } });
    return openBody(log.entry(log.size - 1), data, key);
  };
  expect(open('{"at":"2026-03-01T09:00:00.000Z","ground":"a"}').ground).toBe("a");
  expect(() => open('{"at":"2026-03-01T09:00:00.000Z","ground":"a","ground":"b"}')).toThrow(withCode("body_malformed"));
});
