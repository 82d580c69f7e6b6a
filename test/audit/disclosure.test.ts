import fc from "fast-check";
import { expect, test } from "vitest";
import { decrypt } from "../../keys/seal.js";
import { attest, generateSourceKey } from "../../src/index.js";
import { partsOf } from "../../src/store/parts.js";
import { excerptOf } from "../support/documents.js";
import { tempMemory } from "../support/memory.js";
import { brief } from "../verify/support.js";
import { briefOn, changesThatPass, clinic, edited, NAMES, signedAgain, verdictOn, withAnchors } from "./support.js";

async function attested() {
  const store = await clinic();
  const { publicKey, privateKey } = await generateSourceKey();
  const { text, ...fields } = { text: "Blood type is O negative", source: "laboratory", subject: NAMES[2] };
  const attestation = await attest(privateKey, { text, ...fields });
  const { id } = await store.memory.remember(text, { ...fields, attestation, meta: { sampleId: 7 } });
  return { ...store, id, publicKey };
}

test("a disclosure verifies with the key alone, shows its record, and opens no other", async () => {
  const { memory, context, key, id, publicKey } = await attested();
  const disclosure = await memory.prove(id);
  const verdict = await verdictOn(key, disclosure);
  expect(verdict.ok).toBe(true);
  expect(verdict.proven).toContain('Its text: "Blood type is O negative"');
  expect(verdict.file.record).toMatchObject({ id, attested_by: publicKey, body: { source: "laboratory" } });

  const [{ key: bodyKey }, ...others] = disclosure.evidence.bodies;
  const { store } = context;
  const bodies = store.read((store) => partsOf(store).sql.rows("SELECT owner, data FROM bodies"));
  const opened = bodies.filter(({ owner, data }) => decrypt(Buffer.from(bodyKey, "base64"), data, owner));
  expect([others, opened.map(({ owner }) => owner), disclosure.evidence.entries.length]).toEqual([[], [id], 1]);
  expect((await memory.governanceReport()).asserted.disclosures).toBe(1);
  expect((await memory.verify()).ok).toBe(true);
});

test("a change to any field of a disclosure, a proof of erasure or a certificate fails, even signed again", {
  tags: "slow",
}, async () => {
  const store = await attested();
  const { memory, id, ids } = store;
  const documents = [
    await memory.prove(id),
    await memory.prove(ids[NAMES[0]][0]),
    await memory.erasureCertificate("DSR-2026-001"),
  ];
  const [choice] = fc.sample(fc.nat(), { seed: 5, numRuns: 1 });
  for (const document of documents) {
    const { unsigned, signed } = await changesThatPass(store, document, choice);
    expect(unsigned).toEqual([]);
    expect(signed.filter((path) => !path.split(".").includes("asserted"))).toEqual(["evidence.prefixes"]);
  }
});

test("an owner cannot seal words that a source did not attest, nor pin another's tombstone on a record", async () => {
  const { memory, context, key, id, ids } = await attested();
  const { store } = context;
  const honest = await memory.prove(id);
  const weak = { key: `01${"00".repeat(31)}`, signature: `01${"00".repeat(63)}` };
  for (const [code, change, forgedId] of [
    ["attestation_invalid", { text: "Blood type is A" }, "a".repeat(32)],
    ["attestation_weak_key", { attestation: weak }, "b".repeat(32)],
  ]) {
    const body = { ...honest.proven.body, ...change };
    const { seq } = await store.write((store) =>
      store.appendSealed({ type: "record", status: "active" }, forgedId, body, forgedId),
    );
    const evidence = store.read((store) => excerptOf(store, [], [seq]));
    const forged = signedAgain(context, { ...honest, proven: { ...honest.proven, id: forgedId, seq, body }, evidence });
    expect(await briefOn(key, forged)).toBe(`failed ${code}`);
    expect((await memory.checkAttribution()).problems).toContainEqual(
      expect.objectContaining({ id: forgedId, code: "attestation_invalid" }),
    );
  }

  const erasure = await memory.prove(ids[NAMES[0]][0]);
  const seqs = [partsOf(store).catalog.seqOf(ids[NAMES[3]][0]), erasure.proven.tombstone.seq];
  const moved = edited(erasure, (copy) =>
    Object.assign(copy, { evidence: store.read((store) => excerptOf(store, seqs, [])) }),
  );
  expect(await briefOn(key, signedAgain(context, moved))).toBe("failed document_malformed");
});

test("a forgotten record gets a proof of its erasure, which holds no key and is not logged", async () => {
  const { memory, key, ids, folder } = await clinic();
  const before = await memory.checkpoint();
  const proof = await memory.prove(ids[NAMES[0]][0]);
  expect(proof).toMatchObject({ proven: { body: null, tombstone: { day: "2026-01-25" } }, evidence: { bodies: [] } });
  expect(proof.asserted.anchors).toHaveLength(1);
  expect(await memory.checkpoint()).toBe(before);
  expect((await withAnchors(key, proof, "--from", folder)).proven).toContain("All this is in the anchored log.");

  const recent = await memory.prove(ids[NAMES[1]][0]);
  expect(brief(await withAnchors(key, recent, "--from", folder))).toBe("unchecked not_anchored");
  await memory.l3.anchor({ to: folder });
  expect(brief(await withAnchors(key, recent, "--from", folder))).toBe("verified");
});

test("a certificate shows every step of one request, nobody else's, and no name", async () => {
  const { memory, key, ids } = await clinic();
  await memory.forget(ids[NAMES[2]][1], { requestId: "DSR-2026-001" });
  const certificate = await memory.erasureCertificate("DSR-2026-001");
  expect(certificate.proven.records).toEqual([...ids[NAMES[0]], ids[NAMES[2]][1]]);
  expect(await briefOn(key, certificate)).toBe("verified");

  const { requests } = await memory.governanceReport();
  const own = [requests[0], requests[3]].map(({ proven }) => proven.id);
  const shown = certificate.evidence.entries.map((text) => JSON.parse(text)).map(({ id, erasure = id }) => erasure);
  expect([...new Set(shown)]).toEqual(own);
  for (const word of ["DSR-2026-002", ...NAMES, ...ids[NAMES[1]]])
    expect(JSON.stringify(certificate)).not.toContain(word);
});

test("only the whole store's owner can prove, and only what exists", async () => {
  const { memory } = await tempMemory();
  const { id } = await memory.remember("The kiln is booked");
  await expect(memory.as({ agent: "helper" }).prove(id)).rejects.toMatchObject({ code: "owner_only" });
  await expect(memory.as({ scope: "global" }).governanceReport()).rejects.toMatchObject({ code: "scope_forbidden" });
  await expect(memory.prove("0".repeat(32))).rejects.toMatchObject({ code: "record_not_found" });
  await expect(memory.erasureCertificate("DSR-1")).rejects.toMatchObject({ code: "request_not_found" });
});
