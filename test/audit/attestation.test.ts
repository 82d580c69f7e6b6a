import { createPublicKey, verify } from "node:crypto";
import { expect, test } from "vitest";
import { attest, generateSourceKey } from "../../src/index.js";
import { everythingReadable, tempMemory } from "../support/memory.js";

const said = {
  text: "The dose is 5 mg",
  source: "pharmacy",
  subject: "Amara",
  scope: "ward 3",
  key: "dose",
  object: "5 mg",
};
const write = (memory, { text, ...fields }) => memory.remember(text, fields);

async function signedBy(statement = said) {
  const key = await generateSourceKey();
  return { ...key, attestation: await attest(key.privateKey, statement) };
}

test("signs the bytes that docs/formats.md gives, with the default scope and names in NFC", async () => {
  const { publicKey, attestation } = await signedBy({ text: "Hi", source: "Jose\u0301" });
  const key = createPublicKey({
    key: { kty: "OKP", crv: "Ed25519", x: Buffer.from(publicKey, "hex").toString("base64url") },
    format: "jwk",
  });
  const fields = '"scope":"global","source":"Jos\u00e9","text":"Hi"';
  const message = Buffer.from(`memseal-attest/2\n{"at":"${attestation.at}",${fields}}`);
  expect(verify(null, message, key, Buffer.from(attestation.signature, "hex"))).toBe(true);
});

test("is kept with its record, is no duplicate of an unattested one, and goes with its subject", async () => {
  const { memory, context } = await tempMemory();
  const { attestation, publicKey } = await signedBy();
  await write(memory, said);
  const { id, outcome } = await write(memory, { ...said, attestation });
  expect(outcome).not.toBe("duplicate");
  expect(await write(memory, { ...said, attestation })).toMatchObject({ id, outcome: "duplicate" });
  expect((await memory.get(id)).attestation).toEqual(attestation);
  expect((await memory.provenance(id)).attestation).toEqual({ key: publicKey, valid: true, at: attestation.at });
  expect(await memory.checkAttribution()).toEqual({ ok: true, records: 2, attested: 1, problems: [] });
  await memory.forgetSubject("Amara");
  expect(everythingReadable(context)).not.toContain(publicKey);
});

test("a forged attestation, and one moved to any other field, is refused and writes nothing", async () => {
  const { memory } = await tempMemory();
  const [{ attestation }, stranger] = [await signedBy(), await signedBy()];
  const moved = Object.keys(said).map((name) => ({ ...said, [name]: "another", attestation }));
  const dropped = ["source", "subject", "scope", "object"].map((name) => ({ ...said, [name]: undefined, attestation }));
  const forged = [stranger.attestation.signature, "ab".repeat(64)].map((signature) => ({
    ...said,
    attestation: { ...attestation, signature },
  }));
  const before = await memory.checkpoint();
  for (const record of [...moved, ...dropped, ...forged]) {
    await expect(write(memory, record)).rejects.toMatchObject({ code: "attestation_invalid" });
    await expect(memory.rememberMany([{ text: "Sound" }, record])).rejects.toMatchObject({
      code: "attestation_invalid",
    });
  }
  expect(await memory.checkpoint()).toBe(before);
});

test.each([
  ["the identity", `01${"00".repeat(31)}`],
  ["order 2", `ec${"ff".repeat(30)}7f`],
  ["order 4", "00".repeat(32)],
  ["order 8", "26e8958fc2b227b045c3f489f2ef98f0d5dfac05d3c63339b13802886d53fc05"],
  ["the identity, encoded out of range", `ee${"ff".repeat(30)}7f`],
])("a key of small order is refused: %s", async (_, key) => {
  const { memory } = await tempMemory();
  // Under the identity, this signature is good for every message.
  const attestation = { key, signature: `01${"00".repeat(63)}` };
  await expect(write(memory, { ...said, attestation })).rejects.toMatchObject({ code: "attestation_weak_key" });
});

test("with sourceKeys, a sound signature under a stranger's key is refused", async () => {
  const [own, stranger] = [await signedBy(), await signedBy()];
  const { memory } = await tempMemory({ sourceKeys: { pharmacy: [own.publicKey] } });
  await expect(write(memory, { ...said, attestation: stranger.attestation })).rejects.toMatchObject({
    code: "attestation_unknown_key",
  });
  const { id } = await write(memory, { ...said, attestation: own.attestation });
  expect((await memory.provenance(id)).attestation.pinned).toBe(true);
});

test("nothing alters an attested record: a secret refuses it, and the extractor leaves it alone", async () => {
  const { memory } = await tempMemory({ extractor: () => ({ key: "dose", object: "5" }) });
  const secret = { text: "The password is: hunter2-Xq9!", source: "helpdesk" };
  await expect(write(memory, { ...secret, attestation: (await signedBy(secret)).attestation })).rejects.toMatchObject({
    code: "attested_secret",
  });
  const plain = { text: "The dose is 5 mg", source: "pharmacy" };
  const { id } = await write(memory, { ...plain, attestation: (await signedBy(plain)).attestation });
  expect((await memory.get(id)).key).toBeUndefined();
  const corrected = await memory.correct(id, "The dose is 10 mg");
  expect((await memory.get(corrected.id)).attestation).toBeUndefined();
});
