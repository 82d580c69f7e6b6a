// Each kind of file that the verifier reads is changed in many ways. It then fails, or what it shows is still true.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { attested } from "../../scripts/vectors/attestations.mjs";
import { logWith, remember } from "../../scripts/vectors/support.mjs";
import { check } from "../../verify/check.js";
import { BUNDLE_FORMAT } from "../../verify/core/bundle.js";
import { Problem } from "../../verify/core/problem.js";
import { FILE_KINDS } from "../../verify/documents/file.js";
import { DOCUMENT_FORMATS } from "../../verify/documents/formats.js";
import { TEMPLATES } from "../../verify/documents/page.js";
import { checkPadamBundle, PADAM_FORMATS } from "../../verify/solana/foreign.js";
import { FLAGS } from "../../verify/ui/command.js";
import { edited, signedAgain } from "../audit/support.js";
import { makeAuthority } from "../support/authority.js";
import { renderPage } from "../support/documents.js";
import { tempDir } from "../support/files.js";
import { disclosureOf } from "../verify/documents.js";
import { newState, put, putTiles, tileOf } from "../verify/monitor/support.js";
import { asFile, checkBundles, fileOf, folderOf, verdictFor } from "../verify/support.js";
import { leafOf, root, sha, withRoot } from "../verify/writer.js";
import {
  DRAWN_NAMES,
  lineChanges,
  MARKUP,
  memberChanges,
  PLAIN_NAMES,
  PROSE,
  spellingChanges,
  strangeLines,
} from "./verdicts/changes.js";
import { dishonestDecisions } from "./verdicts/decisions.js";
import { dishonestDocuments } from "./verdicts/owner.js";
import { liesOfRegister, STORIES, showings, told } from "./verdicts/register.js";
import { liesOfBundle, liesOfDocument, liesOfText } from "./verdicts/truth.js";
import { anchorOf, REPLY, WITNESS, world } from "./verdicts/world.js";

/** Gathers what passed and was untrue. `passes` is the file as it was made, without which nothing is being tested. */
function trial() {
  const lies = [];
  const folder = tempDir();
  return {
    lies,
    saved(text, name = "f") {
      writeFileSync(join(folder, name), text);
      return join(folder, name);
    },
    judge(what, verdict, liesOf) {
      expect(
        verdict.problems.map(({ code }) => code),
        what,
      ).not.toContain("internal_error");
      if (verdict.ok) lies.push(...liesOf(verdict).map((lie) => `${what}: ${lie}`));
    },
  };
}

const asJson = (value) => JSON.stringify(value, null, 2);
const inJson = (changes) => changes.map(([what, value]) => [what, asJson(value)]);
const jsonChanges = (value) => [
  ...inJson(memberChanges(value)),
  ...spellingChanges(asJson(value)),
  ...lineChanges(asJson(value)),
];
const noteChanges = (text, note) => [
  ...lineChanges(text),
  ...strangeLines(note).map((line) => [`add ${line}`, text + line]),
];
const withNote = (value, holderOf) =>
  strangeLines(holderOf(value).checkpoint).map((line) => [
    `add ${line}`,
    edited(value, (copy) => (holderOf(copy).checkpoint += line)),
  ]);

/** What anyone can do to a file, with no key. `argsFor` gives the command that reads it from a path. */
async function tamper({ judge, saved }, text, changes, argsFor, { isPage = false } = {}) {
  const verdictOn = (changed, name) => verdictFor(argsFor(saved(changed, name)));
  for (const name of isPage ? ["f.html", ...PLAIN_NAMES] : PLAIN_NAMES) {
    expect((await verdictOn(text, name)).problems, `as it was made, named ${name}`).toEqual([]);
  }
  for (const [what, changed] of changes)
    judge(what, await verdictOn(changed), (verdict) => liesOfText(text, changed, verdict));
  for (const name of isPage ? [] : DRAWN_NAMES)
    judge(`rename to ${name}`, await verdictOn(text, name), () => ["it is drawn"]);
}

/** What its owner can do to a document, and sign again. The reader checks it alone, and against the anchors. */
async function signAgain({ judge, saved }, { key, context, log: honestLog }, changes, write) {
  const anchors = new Map();
  for (const [what, unsigned, log = honestLog] of changes) {
    const document = signedAgain(context, unsigned);
    const file = ["--file", saved(write(document))];
    const reading = { log, isHonestLog: log === honestLog };
    const alone = await verdictFor(key, file);
    judge(what, alone, (verdict) => liesOfDocument(document, verdict, { ...reading, isReplayed: false }));
    if (!alone.ok) continue;
    if (!anchors.has(log)) anchors.set(log, ["--from", folderOf([anchorOf(log)]), "--witness", WITNESS.key]);
    const replayed = await verdictFor(key, file, anchors.get(log));
    judge(`${what}, with anchors`, replayed, (verdict) =>
      liesOfDocument(document, verdict, { ...reading, isReplayed: true }),
    );
    if (what === "nothing") expect(replayed.problems).toEqual([]);
  }
}

function documentsOf({ documents }, format) {
  const found = Object.values(documents).filter((document) => document.format === format);
  expect(found, `the world has no ${format}`).not.toEqual([]);
  return found;
}

const documentTrial = (format) => async (run, made) => {
  const [first, ...others] = documentsOf(made, format);
  const changes = [...spellingChanges(asJson(first)), ...lineChanges(asJson(first))];
  // Without a new signature, a change of members is the same for every member. A few stand for the rest.
  changes.push(...inJson(memberChanges(first).filter((_, i) => i % 10 === 0)));
  await tamper(run, asJson(first), changes, (path) => [made.key, "--file", path]);
  await signAgain(run, made, memberChanges(first), asJson);
  for (const document of [first, ...others]) {
    await signAgain(run, made, [["nothing", document], ...dishonestDocuments(document, made.log)], asJson);
  }
};

const pageTrial = (template) => async (run, made) => {
  for (const document of Object.values(made.documents).filter(({ format }) => format.endsWith(`/${template}`))) {
    const page = renderPage(document);
    const changes = [...lineChanges(page), ...spellingChanges(page).filter((_, i) => i % 8 === 0)];
    await tamper(run, page, changes, (path) => [made.key, "--file", path], { isPage: true });
    await signAgain(run, made, [["nothing", document]], renderPage);
  }
};

async function bundleTrial(run, { key, log, bundles: [first, second] }) {
  const verdictOn = (text) => verdictFor(key, "--from", folderOf([first, text]));
  const text = asJson(second);
  expect((await verdictOn(text)).checked.entries).toBe(log.size);
  for (const [what, changed] of [...jsonChanges(second), ...inJson(withNote(second, (bundle) => bundle.log))]) {
    run.judge(what, await verdictOn(changed), (verdict) => liesOfText(text, changed, verdict));
  }
  const isOfLists = ([what]) => /\/(entries|forgets|consistency)$/.test(what) && !what.startsWith("add");
  for (const [what, changed] of memberChanges(second).filter(isOfLists)) {
    const signed = log.signBundle(withRoot(changed));
    run.judge(`${what}, signed again`, await verdictOn(asJson(signed)), (verdict) =>
      liesOfBundle(signed, verdict, log),
    );
  }
}

async function checkpointTrial(run, { key, memory }) {
  const note = await memory.checkpoint();
  await tamper(run, note, noteChanges(note, note), (path) => [key, "--file", path]);
}

async function proofTrial(run, { key, memory, ids }) {
  const { proof } = await memory.l3.proof(ids.standing);
  await tamper(run, proof, noteChanges(proof, await memory.checkpoint()), (path) => [key, "--file", path]);
}

async function entryTrial(run, { key, memory, ids }) {
  const { proof, entry } = await memory.l3.proof(ids.standing);
  const changes = [
    ...memberChanges(JSON.parse(entry)).map(([what, value]) => [what, JSON.stringify(value)]),
    ...lineChanges(`${entry}\n`),
  ];
  const proofFile = fileOf(proof);
  await tamper(run, entry, changes, (path) => [key, "--file", proofFile, "--entry", path]);
  const carrying = proof.replace(/^extra .*/m, `extra ${Buffer.from(PROSE).toString("base64")}`);
  const verdict = await verdictFor(key, "--file", fileOf(carrying), "--entry", fileOf(entry));
  run.judge("carry other words", verdict, () => liesOfText(proof, carrying, verdict));
}

/** The reader once saw the whole log. Whatever was kept since, and however it was changed, half of it must not pass. */
async function sinceTrial(run, { key, log, bundles }) {
  const [whole, half] = [folderOf([log.bundle(0, log.size)]), folderOf(bundles.slice(0, 1))];
  const note = log.checkpoint();
  await tamper(run, note, noteChanges(note, note), (path) => [key, "--from", whole, "--since", path]);

  const passed = await verdictFor(key, "--from", whole);
  expect((await verdictFor(key, "--from", whole, "--since", fileOf(passed))).problems).toEqual([]);
  const sinceKept = (text) => verdictFor(key, "--from", half, "--since", run.saved(text));
  for (const kept of [passed, await sinceKept(asJson(passed))]) {
    const changes = inJson(memberChanges(kept).filter(([what]) => what.endsWith(" in /")));
    for (const [what, text] of [["keep", asJson(kept)], ...changes]) {
      run.judge(`${what}, of a verdict that is ${kept.status}`, await sinceKept(text), () => [
        "the log was rolled back",
      ]);
    }
  }
}

/** The bytes with one of them changed, and cut short there, at a hundred places. */
const byteChanges = (bytes) =>
  Array.from({ length: 100 }, (_, i) => Math.floor((i * bytes.length) / 100)).flatMap((at) => [
    [`change byte ${at}`, Buffer.from(bytes).fill(bytes[at] ^ 1, at, at + 1)],
    [`cut at byte ${at}`, bytes.subarray(0, at)],
  ]);

/** The same for a monitor's state. */
async function stateTrial({ judge, saved }, { key, log, bundles }) {
  const [state, half] = [newState(), folderOf(bundles.slice(0, 1))];
  expect((await verdictFor(key, "--from", folderOf([log.bundle(0, log.size)]), "--state", state)).problems).toEqual([]);
  for (const [what, bytes] of [["keep", readFileSync(state)], ...byteChanges(readFileSync(state))]) {
    judge(what, await verdictFor(key, "--from", half, "--state", saved(bytes)), () => ["the log was rolled back"]);
  }
}

async function tileTrial({ judge }, { key, log }) {
  const folder = putTiles(tempDir(), log);
  expect((await verdictFor(key, "--from", folder)).problems).toEqual([]);
  for (const [what, bytes] of byteChanges(tileOf(log.texts))) {
    put(folder, `tile/entries/000.p/${log.size}`, bytes);
    judge(what, await verdictFor(key, "--from", folder), () => ["the entries are not those that were signed"]);
  }
}

/** A folder with one token, and the time that it proves. */
function timestamped({ key, log }) {
  const tsa = makeAuthority({ clock: () => Date.parse("2026-03-07T09:00:00Z"), accuracy: { seconds: 1 } });
  const folder = folderOf([log.bundle(0, log.size, { end: 0 })]);
  const token = tsa.stamp(`${log.checkpoint().split("\n\n")[0]}\n`);
  const truth = asJson([{ size: log.size, time: "2026-03-07T09:00:01.000Z", authority: "Test Authority" }]);
  function verdictOn(reply, rootFile) {
    put(folder, "a.tsr", reply);
    return verdictFor(key, "--from", folder, "--tsa-cert", rootFile);
  }
  return { tsa, token, verdictOn, liesOf: ({ timestamps }) => (asJson(timestamps) === truth ? [] : ["another time"]) };
}

async function tokenTrial({ judge, saved }, made) {
  const { tsa, token, verdictOn, liesOf } = timestamped(made);
  const rootFile = saved(tsa.pem);
  expect(liesOf(await verdictOn(token, rootFile))).toEqual([]);
  for (const [what, bytes] of byteChanges(token)) judge(what, await verdictOn(bytes, rootFile), liesOf);
  judge("add words", await verdictOn(Buffer.concat([token, Buffer.from(PROSE)]), rootFile), () => ["unsigned words"]);
}

/** However a stranger's root is changed, it vouches for no token, though the token carries its own. */
async function rootTrial({ judge, saved }, made) {
  const { tsa, token, verdictOn, liesOf } = timestamped(made);
  expect(liesOf(await verdictOn(token, saved(tsa.root.bytes)))).toEqual([]);
  const { bytes } = makeAuthority().root;
  for (const [what, changed] of [["keep", bytes], ...byteChanges(bytes)]) {
    judge(what, await verdictOn(token, saved(changed)), () => ["another root vouches for it"]);
  }
}

/** No change to a prompt or an answer may pass, not even one that any other file is forgiven. */
const textTrial =
  (role) =>
  async ({ judge, saved }, { key, documents }) => {
    const [text, proof] = [REPLY[role], fileOf(documents.decision)];
    const verdictOn = (changed) => verdictFor(key, "--file", proof, `--${role}`, saved(changed));
    expect((await verdictOn(text)).problems).toEqual([]);
    for (const [what, changed] of [...lineChanges(text), ["empty", ""], ["add a mark", `\ufeff${text}`]])
      judge(what, await verdictOn(changed), () => (changed === text ? [] : ["it is another text"]));
  };

async function sampleTrial(run) {
  const log = logWith(remember);
  const drawn = ["--from", folderOf([log.bundle(0, log.size)]), "--file", fileOf(disclosureOf(log, 1))];
  const argsFor = (path) => [log.key, ...drawn, "--sample", "1", "--seed", "4 1 6", "--checkpoint", path];
  await tamper(run, log.checkpoint(), lineChanges(log.checkpoint()), argsFor);
}

async function sourceKeyTrial({ judge, saved }) {
  const body = attested();
  const [log, { key }] = [logWith((log) => remember(log, body)), body.attestation];
  const file = fileOf(disclosureOf(log, 1));
  const verdictOn = (text) => verdictFor(log.key, "--file", file, "--source-key", saved(text));
  expect((await verdictOn(key)).problems).toEqual([]);
  const another = key.replace(/^./, (digit) => (digit === "0" ? "1" : "0"));
  for (const [what, changed] of [...lineChanges(`${key}\n`), ["name another key", another]])
    judge(what, await verdictOn(changed), (verdict) => liesOfText(key, changed.trim().toLowerCase(), verdict));
}

async function keyTrial({ judge, saved }, { key, log }) {
  const file = ["--file", fileOf(log.checkpoint())];
  expect((await verdictFor(saved(key), file)).problems).toEqual([]);
  for (const [what, changed] of lineChanges(`${key}\n`)) {
    // Blanks of any kind around a key are the reader's own, and are nobody's evidence.
    judge(what, await verdictFor(saved(changed), file), (verdict) => liesOfText(key, changed.trim(), verdict));
  }
}

/** Their root covers only the bodies, the forgets and, from version 2, the ids. The verdict says so. */
const padamTrial = (format) => async (run) => {
  const records = ["a", "b", "c"].map((id) => ({ id, data: Buffer.from(`${id} ${MARKUP}`).toString("base64") }));
  const forgets = [{ id: "d", destroyed_at: "2026-01-05|noon" }];
  const idsCovered = format !== "padam-l3/1";
  const covered = (bundle) => [
    ...bundle.records.map(({ id, data }) => `${idsCovered ? `${id}\x1f` : ""}${Buffer.from(data, "base64")}`),
    ...(bundle.forgets ?? []).map(({ id, destroyed_at }) => [id, destroyed_at]),
  ];
  const leaves = covered({ records, forgets }).map((leaf) =>
    Array.isArray(leaf) ? sha(`\x02AIFA-FORGET|${leaf.join("|")}`) : leafOf(leaf),
  );
  const bundle = { format, records, forgets, root: root(leaves).toString("hex") };
  function verdictOn(text) {
    try {
      checkPadamBundle(Buffer.from(text), { root: bundle.root, leaves: leaves.length });
      return { ok: true, problems: [] };
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      return { ok: false, problems: [error] };
    }
  }
  expect(verdictOn(asJson(bundle)).problems).toEqual([]);
  const moved = asJson({ ...bundle, forgets: [{ id: "d|2026-01-05", destroyed_at: "noon" }] });
  for (const [what, text] of [...jsonChanges(bundle), ["move a separator", moved]]) {
    run.judge(what, verdictOn(text), () => {
      const isSame = asJson(covered(JSON.parse(text))) === asJson(covered(bundle));
      return isSame && !text.includes(`"${PROSE}",`) ? [] : ["what the root covers"];
    });
  }
};

const TRIALS = {
  ...Object.fromEntries(DOCUMENT_FORMATS.map((format) => [format, documentTrial(format)])),
  "template 1": pageTrial("1"),
  "template 2": pageTrial("2"),
  "memseal-l3/1": bundleTrial,
  "padam-l3/1": padamTrial("padam-l3/1"),
  "padam-l3/2": padamTrial("padam-l3/2"),
  checkpoint: checkpointTrial,
  "tlog-proof": proofTrial,
  "--entry": entryTrial,
  "--checkpoint": sampleTrial,
  "--source-key": sourceKeyTrial,
  "--input": textTrial("input"),
  "--output": textTrial("output"),
  "--since": sinceTrial,
  "--state": stateTrial,
  "entry tile": tileTrial,
  "*.tsr": tokenTrial,
  "--tsa-cert": rootTrial,
  KEY: keyTrial,
};

test("every kind of file that the verifier reads has a trial", () => {
  const withoutFiles = [
    "network",
    "rpc",
    "gateway",
    "save",
    "witness",
    "quorum",
    "leaf",
    "index",
    "path",
    "max-age",
    "watch",
    "interval",
    "db",
    "json",
    "follow",
    "sample",
    "seed",
  ];
  const kindsOfFile = {
    document: DOCUMENT_FORMATS,
    page: TEMPLATES.map((version) => `template ${version}`),
  };
  const kindsOfOption = {
    file: Object.keys(FILE_KINDS).flatMap((kind) => kindsOfFile[kind] ?? kind),
    from: [BUNDLE_FORMAT, "entry tile", "*.tsr"],
    tx: PADAM_FORMATS,
  };
  const options = Object.keys(FLAGS).filter((name) => !withoutFiles.includes(name));
  const kinds = ["KEY", ...options.flatMap((name) => kindsOfOption[name] ?? `--${name}`)];
  expect(Object.keys(TRIALS).sort()).toEqual(kinds.sort());
});

test.each(Object.keys(TRIALS))("%s, once changed, fails or is still true", async (kind) => {
  const run = trial();
  await TRIALS[kind](run, await world());
  expect(run.lies).toEqual([]);
});

test.each(Object.keys(STORIES))(
  "after %s, no showing of the register is met or complete unless that is true",
  async (name) => {
    const [deadline, ...steps] = STORIES[name];
    const story = await told(steps);
    const honest = await story.verdictOn(story.report);
    expect(honest.problems).toEqual([]);
    expect([honest.file.register.deadlines[0].deadline, honest.file.register.complete]).toEqual([deadline, true]);
    const run = trial();
    for (const [what, document] of await showings(story))
      run.judge(what, await story.verdictOn(document), (verdict) => liesOfRegister(verdict, honest));
    expect(run.lies).toEqual([]);
  },
);

test("a decision passes just if what it names is a record that came before it, and stood as it says", async () => {
  const outcomes = new Set();
  for (const { what, log, proof, passes } of dishonestDecisions()) {
    const files = [asFile(proof)];
    const alone = await check({ key: log.key, files });
    const replayed = alone.ok ? await checkBundles(log, [log.bundle(0, log.size)], { files }) : alone;
    const expected = Object.values(passes).map((ok) => (ok ? "verified" : "failed"));
    expect([alone.status, replayed.status], what).toEqual(expected);
    outcomes.add(expected.join());
  }
  expect(outcomes.size).toBe(3);
});
