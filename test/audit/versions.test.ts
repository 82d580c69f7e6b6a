// Two versions of the documents, one reader, and what version 2 says of what may remain.
import { expect, test } from "vitest";
import { template1 } from "../../verify/documents/template-1/index.js";
import { renderPage } from "../support/documents.js";
import { tempMemory } from "../support/memory.js";
import { briefOn, clinic, edited, NAMES, signedAgain, signedAs, verdictOn } from "./support.js";

function asVersion1({ verifier_key, proven, asserted: { generated_at, status, anchors }, evidence, signature }) {
  const asserted = { generated_at, status, anchors };
  return { format: "memseal-disclosure/1", verifier_key, proven, asserted, evidence, signature };
}

test("neither version passes under the other's name, signature or template", async () => {
  const { memory, context, key, ids } = await clinic();
  const second = await memory.prove(ids[NAMES[3]][0]);
  const first = signedAs(1, context, asVersion1(second));
  for (const form of [first, second, renderPage(first), renderPage(second)]) {
    expect(await briefOn(key, form)).toBe("verified");
  }
  const resigned = [asVersion1(second), signedAs(2, context, first), signedAs(1, context, second)];
  for (const form of [...resigned, { ...second, signature: first.signature }]) {
    expect(await briefOn(key, form)).toBe("failed document_edited");
  }
  const renamed = [
    { ...first, format: second.format },
    { ...second, format: first.format },
  ];
  for (const form of renamed) expect(await briefOn(key, signedAgain(context, form))).toBe("failed document_malformed");

  // Template 1 would not show that a key was compromised, or what may remain.
  const [carrier] = /<script.*<\/script>/s.exec(renderPage(second));
  const hiding = [...template1(first, [carrier.replace('data-template="2"', 'data-template="1"')])].join("");
  expect(await briefOn(key, hiding)).toBe("failed page_edited");
});

test("a compromised key has a member of its own, which only an attested record can set", async () => {
  const { memory, context, key, ids } = await clinic();
  const disclosure = await memory.prove(ids[NAMES[3]][0]);
  for (const said of [{ key_compromised: true }, { status: "active; its attesting key was compromised" }]) {
    const changed = signedAgain(context, { ...disclosure, asserted: { ...disclosure.asserted, ...said } });
    expect(await briefOn(key, changed)).toBe("failed status_misstated");
  }
});

test("an erasure shuts earlier copies on its own day, and no day that cannot be is accepted", async () => {
  const { memory, context, key } = await clinic();
  const certificate = await memory.erasureCertificate("DSR-2026-001");
  expect(certificate.requests[0].asserted).toMatchObject({
    shut_on: "2026-01-25",
    shredded_on: null,
    older_keyring: true,
    left_elsewhere: false,
  });
  expect((await verdictOn(key, certificate)).file.shows.join()).toMatch(/shut .* since 2026-01-25 \(UTC\).* keyring/);
  const lies = [
    { shut_on: "2026-01-24" },
    { shut_on: "2026-03-07" },
    { shut_on: null },
    { shredded_on: "2026-01-26" },
    { rotated_since: false, shut_on: null },
  ];
  for (const lie of lies) {
    const changed = edited(certificate, ({ requests }) => Object.assign(requests[0].asserted, lie));
    expect(await briefOn(key, signedAgain(context, changed)), JSON.stringify(lie)).toBe("failed remains_misstated");
  }
});

test("records that an erasure left in another scope are stated, and cannot be denied later", async () => {
  const { memory, context } = await tempMemory();
  const { id } = await memory.remember("Takes the early train", { scope: "north", subject: "ines" });
  await memory.remember("Most take the early train", { scope: "south", derivedFrom: [id] });
  const erasure = await memory.as({ scope: "north" }).forget(id, { requestId: "R-1", withDerived: true });
  expect(erasure.leftElsewhere).toBe(true);
  const certificate = await memory.erasureCertificate("R-1");
  expect(await briefOn(memory.verifierKey, certificate)).toBe("verified");
  expect(renderPage(certificate)).toContain("Related records elsewhere");
  const denied = edited(certificate, ({ requests }) => Object.assign(requests[0].asserted, { left_elsewhere: false }));
  expect(await briefOn(memory.verifierKey, signedAgain(context, denied))).toBe("failed remains_misstated");
});
