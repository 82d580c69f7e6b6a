// Each rule of RFC 3161 that the verifier checks, broken by itself.
import { generateKeyPairSync } from "node:crypto";
import { describe, expect, test } from "vitest";
import { Problem } from "../../verify/core/problem.js";
import { trusting } from "../../verify/time/roots.js";
import { ATTRIBUTES, der, extension, makeAuthority, OID, oid } from "../support/authority.js";
import { asFile } from "../verify/support.js";

const NOON = Date.parse("2026-03-01T12:00:00Z");
const HELLO = "2cf24dba5fb0a30e26e83b2ac5b9e29e1b161e5c1fa7425e73043362938b9824";
const newAuthority = (options = {}) => makeAuthority({ clock: () => NOON, ...options });
const opened = async (reply, ...roots) => (await trusting(roots.map((root) => asFile(root))))(reply);
const tsa = newAuthority();
const invalid = (why) => ({ code: "timestamp_invalid", kind: "failed", message: expect.stringContaining(why) });

test("a token gives its imprint, its time and its signer's name", async () => {
  const facts = { hash: "SHA-256", imprint: HELLO, time: NOON / 1000, authority: "Test Authority", isTrusted: true };
  expect(await opened(tsa.stamp("hello"), tsa.pem)).toEqual(facts);
});

test.each([
  ["SHA-512 for its message", { hash: "sha512" }],
  ["status 1", { status: 1 }],
  [
    "an ESSCertID",
    { attributes: (usual) => [usual.contentType, usual.messageDigest, ATTRIBUTES.signerV1(tsa.signer.bytes)] },
  ],
  [
    "an ESSCertIDv2 in SHA-384",
    { attributes: (usual) => Object.values({ ...usual, signer: ATTRIBUTES.signerV2(tsa.signer.bytes, "sha384") }) },
  ],
  ["its certificates in any order", { certificates: [tsa.intermediate, tsa.signer] }],
])("one with %s is trusted", async (_, changes) => {
  expect((await opened(tsa.stamp("hello", changes), tsa.pem)).isTrusted).toBe(true);
});

test.each([
  [{ seconds: 2, millis: 500 }, 2.5],
  // pkijs reads this as 0.
  [{ seconds: 40_000_000 }, 40_000_000],
])("an accuracy of %j is added to the time", async (accuracy, seconds) => {
  expect((await opened(tsa.stamp("hello", { accuracy }), tsa.pem)).time).toBe(NOON / 1000 + seconds);
});

const other = newAuthority();
const withAttributes = (changed) => ({
  attributes: (usual) => Object.values({ ...usual, ...changed }).filter(Boolean),
});

test.each([
  ["a refusal", { status: 2 }, "refused"],
  ["SHA-1 for its message", { hash: "sha1" }, "hashes its message"],
  ["MD5 for its message", { hash: "md5" }, "hashes its message"],
  ["SHA-1 for its signature", { signedWith: "sha1" }, "hashes what it signs"],
  ["no signer", { signers: 0 }, "The timestamp"],
  ["two signers", { signers: 2 }, "exactly one signer"],
  ["another version", { version: 2 }, "version 1"],
  ["other content", { contentType: "1.2.840.113549.1.7.1" }, "other than a time"],
  ["no signed attributes", { attributes: () => [] }, "not signed as a time"],
  ["another signed content type", withAttributes({ contentType: ATTRIBUTES.contentType("1.2.3") }), "not signed as"],
  ["no digest", withAttributes({ messageDigest: undefined }), "not as its authority signed"],
  ["another digest", withAttributes({ messageDigest: ATTRIBUTES.messageDigest("x") }), "not as its authority signed"],
  ["two digests", withAttributes({ more: ATTRIBUTES.messageDigest("x") }), "repeats"],
  ["no ESSCertID", withAttributes({ signer: undefined }), "which certificate"],
  ["another's ESSCertID", withAttributes({ signer: ATTRIBUTES.signerV1(other.signer.bytes) }), "does not carry"],
  ["another's ESSCertIDv2", withAttributes({ signer: ATTRIBUTES.signerV2(other.signer.bytes) }), "does not carry"],
  ["ESSCertIDs that disagree", withAttributes({ more: ATTRIBUTES.signerV1(other.signer.bytes) }), "does not carry"],
  ["another key's signature", { key: other.signer.privateKey }, "does not verify"],
  ["a local time", { genTime: der(0x18, "20260301120000") }, "UTC"],
  ["a negative accuracy", { rawAccuracy: der(0x30, der(2, [0x80])) }, "well-formed"],
  ["a vast accuracy", { accuracy: { seconds: 2 ** 50 } }, "out of range"],
  ["a critical extension", { extension: extension("1.2.3", true, der(5)) }, "critical extension"],
  ["17 certificates", { certificates: Array(17).fill(tsa.signer) }, "too many"],
])("one with %s fails", async (_, changes, why) => {
  await expect(opened(tsa.stamp("hello", changes), tsa.pem)).rejects.toMatchObject(invalid(why));
});

test("one under RSA keys of 2,048 bits is trusted", async () => {
  const rsa = newAuthority({ signer: { rsaBits: 2048 }, root: { rsaBits: 2048, pathLength: 1 } });
  expect((await opened(rsa.stamp("hello"), rsa.pem)).isTrusted).toBe(true);
});

test("nothing may follow a token", async () => {
  const longer = Buffer.concat([tsa.stamp("hello"), Buffer.from("Approved by the auditor")]);
  await expect(opened(longer, tsa.pem)).rejects.toMatchObject(invalid("well-formed"));
});

const [EXPIRED, EARLY] = [{ until: "2026-03-01T11:59:59Z" }, { from: "2026-03-01T12:00:01Z" }];
const onlyUnder = (name) => der(0x30, der(0xa0, der(0x30, der(0x82, name))));

test.each([
  ["a signer with no timestamping use", { signer: { uses: undefined } }, "timestamping alone"],
  ["a signer with another use", { signer: { uses: [OID.codeSigning] } }, "timestamping alone"],
  ["a signer with a second use", { signer: { uses: [OID.timeStamping, OID.codeSigning] } }, "timestamping alone"],
  ["a signer whose use is not critical", { signer: { critical: false } }, "timestamping alone"],
  ["a signer whose key only encrypts", { signer: { usage: 0x20 } }, "timestamping alone"],
  ["a signer with a short key", { signer: { rsaBits: 1024 } }, "not accepted"],
  ["an expired signer", { signer: EXPIRED }, "signer's certificate was not valid"],
  ["a signer that was not yet valid", { signer: EARLY }, "signer's certificate was not valid"],
  ["an expired intermediate", { intermediate: EXPIRED }, "not valid at its time"],
  ["an expired root", { root: EXPIRED }, "not valid at its time"],
  ["a root that was not yet valid", { root: EARLY }, "not valid at its time"],
  ["an intermediate that is no CA", { intermediate: { ca: false, usage: 0x06 } }, "may not issue"],
  ["a root that is no CA", { root: { ca: false, usage: 0x06 } }, "may not issue"],
  ["an intermediate that may not sign certificates", { intermediate: { usage: 0x80 } }, "may not issue"],
  ["an intermediate for another use", { intermediate: { uses: [OID.codeSigning] } }, "may not issue"],
  ["a root that allows no intermediate", { root: { pathLength: 0 } }, "may not issue"],
  ["a certificate signed with SHA-1", { intermediate: { hash: "sha1" } }, "weak"],
  ["an issuer with a short key", { intermediate: { rsaBits: 1024 } }, "weak"],
  ["an unknown critical extension", { signer: { extensions: [extension("1.2.3", true, der(5))] } }, "not known"],
  [
    "two lists of uses",
    { signer: { extensions: [extension("2.5.29.37", true, der(0x30, oid(OID.codeSigning)))] } },
    "repeats",
  ],
  [
    "a name that its issuer may not give",
    {
      intermediate: { extensions: [extension("2.5.29.30", true, onlyUnder("example.org"))] },
      signer: { extensions: [extension("2.5.29.17", false, der(0x30, der(0x82, "example.com")))] },
    },
    "constraints",
  ],
])("one under %s fails", async (_, options, why) => {
  const faulty = newAuthority(options);
  await expect(opened(faulty.stamp("hello"), faulty.pem)).rejects.toMatchObject(invalid(why));
});

describe("roots", () => {
  const isTrusted = async (reply, ...roots) => (await opened(reply, ...roots)).isTrusted;

  test("a root inside the token counts for nothing, even under the name of one that was given", async () => {
    expect(await isTrusted(other.stamp("hello"), tsa.pem)).toBe(false);
    const borrowing = other.stamp("hello", {
      certificates: [other.signer, other.intermediate, tsa.intermediate, tsa.root],
    });
    expect(await isTrusted(borrowing, tsa.pem)).toBe(false);
  });

  test("a certificate that has since expired is judged at the token's time", async () => {
    const past = newAuthority({ signer: { until: "2020-01-01" }, root: { until: "2020-01-01", hash: "sha1" } });
    expect(await isTrusted(past.stamp("hello", { time: "2019-06-01" }), past.pem)).toBe(true);
  });

  test("what a token does not carry can be given, and a signer can be given in place of its root", async () => {
    const bare = tsa.stamp("hello", { certificates: [] });
    expect(await isTrusted(bare, tsa.pem)).toBe(false);
    expect(await isTrusted(bare, tsa.pem, tsa.pemOf(tsa.intermediate) + tsa.pemOf(tsa.signer))).toBe(true);
    expect(await isTrusted(tsa.stamp("hello"), tsa.pemOf(tsa.signer))).toBe(true);
    const forged = tsa.stamp("hello", { certificates: [], key: other.signer.privateKey });
    await expect(opened(forged, tsa.pemOf(tsa.signer))).rejects.toMatchObject(invalid("does not verify"));
  });

  test("a file holds one or several, as people save them", async () => {
    const both = `# Wurzeln für Zeitstempel\n${other.pem}subject=CN = Test\n${tsa.pem}`;
    const inUtf16 = Buffer.from(`\ufeff${both}`, "utf16le");
    const saved = [
      both,
      `\ufeff${both.replaceAll("\n", "\r\n")}`,
      inUtf16,
      Buffer.from(inUtf16).swap16(),
      tsa.root.bytes,
    ];
    for (const file of saved) expect(await isTrusted(tsa.stamp("hello"), file)).toBe(true);
  });

  test("any other file is the reader's mistake, and is not quoted", async () => {
    const secret = generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" });
    for (const file of ["", secret, tsa.stamp("hello"), tsa.pem.slice(0, 200), tsa.pem.replace(/\n.{8}/, "\n")]) {
      const refusal = await trusting([asFile(file)]).catch((error) => error);
      expect(refusal).toMatchObject({ code: "key_malformed", kind: "input" });
      expect(refusal.message).not.toContain(secret.split("\n")[1]);
    }
  });

  test("a signer's name is cut down to plain words", async () => {
    const loud = newAuthority({ name: `<b>Büro</b>\n\u202e${"x".repeat(99)}` });
    expect((await opened(loud.stamp("hello"), loud.pem)).authority).toBe(`b Büro b ${"x".repeat(55)}`);
  });
});

test("a token that is changed at random fails, proves nothing, or says what it said", { tags: "slow" }, async () => {
  let state = Number(process.env.MEMSEAL_SEED ?? 23);
  const below = (limit) => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return (state >>> 8) % limit;
  };
  const reply = tsa.stamp("hello", { accuracy: { seconds: 1 }, certificates: [tsa.signer, tsa.intermediate] });
  const open = await trusting([asFile(tsa.pem)]);
  const truth = await open(reply);
  const changes = [
    (at) => Buffer.from(reply).fill(reply[at] ^ (1 << below(8)), at, at + 1),
    (at) =>
      Buffer.from(reply).fill([0, 0x30, 0x80, 0x84, 0xff][below(5)], at, Math.min(reply.length, at + 1 + below(4))),
    (at) => Buffer.concat([reply.subarray(0, at), reply.subarray(below(reply.length))]),
  ];
  const runs = process.env.MEMSEAL_STRESS === "full" ? 20_000 : 400;
  let refused = 0;
  for (let run = 0; run < runs; run++) {
    const result = await open(changes[below(3)](below(reply.length))).catch((error) => error);
    if (result instanceof Problem) refused++;
    else
      expect({ ...result, isTrusted: true, authority: result.isTrusted ? result.authority : truth.authority }).toEqual(
        truth,
      );
  }
  expect(refused).toBeGreaterThan(runs / 2);
});
