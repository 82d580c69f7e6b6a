// One real store, what it gave out, and the truth about it.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import canonicalize from "canonicalize";
import { custodyOf, partsOf } from "../../../src/store/parts.js";
import { tempMemory, testClock } from "../../support/memory.js";
import { certificateOf, reportOf, signDocument } from "../../verify/documents.js";
import { leafOf, TestLog, witness } from "../../verify/writer.js";
import { MARKUP } from "./changes.js";

export const WITNESS = witness("witness.example/w1");
/** The day of that witness's clock. The story ends long before it. */
export const WITNESS_DAY = "2026-12-25";

export const REPLY = { model: `clerk ${MARKUP}`, input: "Where does he live?\nSay.\n", output: "At number 4.\n" };

export const [TIMELY, LATE] = ["R-1", `R-2 ${MARKUP}`];
export const DEADLINES = { [TIMELY]: "2026-02-12", [LATE]: "2026-02-20" };

/** A copy of the store's log, which signs with its key and will say anything. */
export function logOf({ store }, key) {
  const log = Object.assign(new TestLog(), { key, origin: key.split("+")[0], day: "2026-03-06" });
  log.logPair = {
    publicKey: custodyOf(store).logKey.publicKey,
    sign: (text) => Buffer.from(custodyOf(store).logKey.sign(Buffer.from(text))),
  };
  store.read((store) => {
    log.texts = Array.from(partsOf(store).log.storedRows(), ({ json }) => json);
    for (const seq of log.texts.keys()) {
      const sealed = partsOf(store).bodies.sealed(seq);
      if (sealed?.key) log.bodies.set(seq, { ...sealed, plain: partsOf(store).bodies.open(seq).body });
    }
  });
  log.leaves = log.texts.map(leafOf);
  return log;
}

export const entriesOf = (log) => log.texts.map((text) => JSON.parse(text));

/** Another history under the same key, chained and counted afresh. */
export function rewritten(log, entries) {
  const other = Object.assign(new TestLog(), log, { texts: [], leaves: [], bodies: new Map(), erased: 0 });
  for (const { seq, prev: _prev, erased: _erased, ...fields } of entries) {
    if (log.bodies.has(seq)) other.bodies.set(other.size, log.bodies.get(seq));
    other.append(JSON.parse(canonicalize(fields)));
  }
  return other;
}

/** Nothing in the product writes these any more. */
function inVersion1(documents, log) {
  const disclosures = Object.entries(documents).filter(([, { format }]) => format === "memseal-disclosure/2");
  const older = disclosures.map(([name, { verifier_key, proven, asserted, evidence }]) => {
    const { generated_at, status, anchors } = asserted;
    const members = { verifier_key, proven, asserted: { generated_at, status, anchors }, evidence };
    return [`${name}, version 1`, signDocument(log, { format: "memseal-disclosure/1", ...members })];
  });
  const asAnchored = (document, { asserted: { anchors } }) =>
    signDocument(log, { ...document, asserted: { ...document.asserted, anchors } });
  const { report, certificate } = documents;
  return {
    ...Object.fromEntries(older),
    "report, version 1": asAnchored(reportOf(log), report),
    "certificate, version 1": asAnchored(certificateOf(log, [certificate.requests[0].proven.seq]), certificate),
  };
}

export async function world() {
  const clock = testClock("2026-01-05T09:00:00Z");
  const { memory, context, dir } = await tempMemory({ clock });
  const folder = join(dir, "anchors");
  const remember = async (text, subject) => (await memory.remember(text, { subject })).id;
  const ids = {
    erased: await remember("Takes the early train", "ines"),
    replaced: await remember(`Lives at number 4 ${MARKUP}`, "joss"),
    standing: await remember("Keeps bees", "kari"),
  };
  await remember("Owes for one lesson", "lena");
  await memory.decisions.record(`visit ${MARKUP}`, { ...REPLY, subject: "joss", used: [ids.standing, ids.replaced] });
  await memory.decisions.record("journey", { used: [ids.erased] });
  await memory.l3.anchor({ to: folder });
  const documents = { "disclosure, erased since": await memory.prove(ids.erased) };
  const disclosedBody = context.store.read((store) => store.bodies.sealed(store.catalog.seqOf(ids.erased)));

  clock.advanceDays(20);
  await memory.forgetSubject("ines", { requestId: TIMELY, receivedAt: "2026-01-12" });
  await memory.correct(ids.replaced, "Lives at number 9");
  clock.advanceDays(30);
  await memory.forgetSubject("lena", { requestId: LATE, receivedAt: "2026-01-20" });
  clock.advanceDays(10);
  documents["disclosure, superseded"] = await memory.prove(ids.replaced);
  documents.decision = await memory.proveDecision(`visit ${MARKUP}`);
  documents["decision, erased since"] = await memory.proveDecision("journey");
  await memory.l3.anchor({ to: folder });
  Object.assign(documents, {
    "proof of erasure": await memory.prove(ids.erased),
    report: await memory.governanceReport(),
    certificate: await memory.erasureCertificate(TIMELY),
  });

  const log = logOf(context, memory.verifierKey);
  // An owner can keep a key before forgetting.
  const [kept] = documents["disclosure, erased since"].evidence.bodies;
  log.bodies.set(kept.seq, { ...disclosedBody, plain: documents["disclosure, erased since"].proven.body });
  Object.assign(documents, inVersion1(documents, log));
  const bundles = readdirSync(folder)
    .filter((name) => /^\d.*\.json$/.test(name))
    .sort()
    .map((name) => JSON.parse(readFileSync(join(folder, name), "utf8")));
  return { memory, context, key: memory.verifierKey, log, ids, documents, bundles };
}

/** The whole of a log in one bundle, which the witness cosigned. */
export function anchorOf(log) {
  const bundle = log.bundle(0, log.size);
  bundle.log.checkpoint = WITNESS.cosign(bundle.log.checkpoint);
  return bundle;
}
