// Whoever can write the database, and lacks the master key, can make a read fail and cannot make it lie. The edits come
// from the schema and the questions from the table of operations, so a new table or operation is covered unasked.

import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import Database from "better-sqlite3";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { attempt } from "../../base/attempt.js";
import { facadeOver } from "../../src/memory/memory.js";
import { openContext } from "../../src/memory/open.js";
import { Damage } from "../../src/store/damage.js";
import { JournalTables } from "../../src/store/outside/journal.js";
import { custodyOf, partsOf } from "../../src/store/parts.js";
import { Pin } from "../../src/store/pin.js";
import { NO_HURRY, pick, scaled } from "../stress/support.js";
import { DECLARED_METHODS } from "../support/declarations.js";
import { forgetting, onEditedCopy, panicking, personalKeys } from "./tampering/cures.js";
import { applyEdit, editsOf, tablesOf, wholeCopy } from "./tampering/edits.js";
import {
  answerTo,
  isRefusal,
  isWrong,
  LIBRARY_READS,
  libraryQuestions,
  questionsOf,
  READS,
  refusalOf,
} from "./tampering/questions.js";
import { hidingCiphertext, signedEditsOf } from "./tampering/signed-edits.js";
import { buildWorld, SEGMENT_SIZES } from "./tampering/world.js";

const folder = mkdtempSync(join(tmpdir(), "memseal-"));
const questions = [];
let world;
let tables;
let edits;
let knownIds;
let pins;
/** A process that has the store open throughout, with all that it has cached. */
let witness;

const open = () => openContext(world.options, SEGMENT_SIZES);
const withTruth = async (question) => ({ ...question, truth: await answerTo(question, witness, knownIds) });

/** Those that are aimed, and some of the others whose answers say most, no two of them alike. */
async function chooseAmong(candidates) {
  const asked = [];
  for (const question of candidates) asked.push(await withTruth(question));
  const byAnswer = new Map(asked.map((question) => [JSON.stringify(question.truth), question]));
  const longestFirst = [...byAnswer].sort(([a], [b]) => b.length - a.length).map(([, question]) => question);
  const others = longestFirst.filter(({ isAimed, truth }) => !isAimed && "value" in truth);
  const aimed = asked.filter(({ isAimed }) => isAimed);
  return [...aimed, ...others.slice(0, scaled(1, 4))];
}

async function enterWorld(keyProvider = undefined) {
  await witness?.store.close();
  questions.length = 0;
  world = await buildWorld(mkdtempSync(join(folder, "world-")), keyProvider);
  tables = tablesOf(world.original);
  edits = editsOf(tables, world.copies);
  witness = await open();
  pins = partsOf(witness.store).pin.files.map((file) => ({ file, text: readFileSync(file) }));
  knownIds = new Set(
    witness.store.read(({ catalog, size }) => Array.from({ length: size }, (_, seq) => catalog.idOf(seq))),
  );
  for (const operation of READS) questions.push(...(await chooseAmong(questionsOf(operation, world))));
  for (const question of libraryQuestions(world)) questions.push(await withTruth(question));
}

beforeAll(() => enterWorld());

afterAll(async () => {
  await witness?.store.close();
  rmSync(folder, { recursive: true });
});

/** The records that have a body which does not open. */
function damagedIn({ store }) {
  const owners = (reader) => {
    const { met } = reader.notingDamage(() => Array.from({ length: reader.size }, (_, seq) => reader.bodies.open(seq)));
    return new Set([...met].map((seq) => reader.catalog.bodyOf(seq).owner));
  };
  return store.read(owners, { despite: "anything" });
}

async function wrongAnswers(context, tally) {
  const wrong = [];
  for (const question of questions) {
    const answer = await answerTo(question, context, knownIds);
    tally[isDeepStrictEqual(answer, question.truth) ? "true" : isRefusal(answer) ? "refused" : "namedDamage"]++;
    if (isWrong(question, answer, () => damagedIn(context)))
      wrong.push(`${question.label} gave ${JSON.stringify(answer).slice(0, 400)}`);
  }
  return wrong;
}

/** `use` resolves to the wrong answers that it got. */
async function afterOpening(use) {
  const context = await open().catch(refusalOf);
  if (!("store" in context)) return isRefusal(context) ? [] : [`opening gave ${JSON.stringify(context)}`];
  return use(context).finally(() => context.store.close());
}

/** A repair that is kept must leave nothing to refuse. */
async function wrongAfterRepair(context, tally) {
  const repair = await facadeOver(context).repair().catch(refusalOf);
  if (!("mended" in repair)) {
    tally.refused++;
    return isRefusal(repair) || repair.code === "beyond_repair" ? [] : [`repair gave ${JSON.stringify(repair)}`];
  }
  // No log brings back the journal's rows, or the head's note that a backup finished. Repair names both losses.
  const isLoss = ({ code, message }) => code === "journal_changed" || message.startsWith("The store's head");
  if (repair.mended.length === 0 || repair.mended.some(isLoss)) return [];
  const { refused } = tally;
  const wrong = await wrongAnswers(context, tally);
  return tally.refused > refused ? [...wrong, "it still refuses"] : wrong;
}

/** The witness must come back by itself, and has then filled its caches for the next edit. */
async function restore() {
  const original = new Database(world.original);
  await original.backup(world.options.path);
  original.close();
  // A repair can move the journal on, and so the pin.
  for (const { file, text } of pins) writeFileSync(file, text);
  for (const question of questions.filter(({ name }) => ["recall", "memory.l3.status"].includes(name))) {
    expect(await answerTo(question, witness, knownIds)).toEqual(question.truth);
  }
}

const WAYS = {
  "while open": (tally) => wrongAnswers(witness, tally),
  "while closed": (tally) => afterOpening((context) => wrongAnswers(context, tally)),
  "and a repair": (tally) => afterOpening((context) => wrongAfterRepair(context, tally)),
  "with every check on again": (tally) => {
    vi.restoreAllMocks();
    return wrongAnswers(witness, tally);
  },
};
const OPEN_AND_CLOSED = ["while open", "while closed"];

async function findingsOf({ name, edit }, tally, ways = OPEN_AND_CLOSED) {
  applyEdit(world.options.path, edit);
  const findings = [];
  for (const way of ways) {
    const wrong = await WAYS[way](tally);
    if (wrong.length > 0) findings.push(`${name}, ${way}: ${wrong.length} wrong. ${wrong.slice(0, 2).join(" ")}`);
  }
  await restore();
  return findings;
}

const newTally = () => ({ true: 0, refused: 0, namedDamage: 0 });

const emptyTables = () => tables.filter(({ rows }) => rows.length === 0).map(({ name }) => name);

test("every table but a provider's has rows to edit, and several blocks and segments of each kind", () => {
  expect(emptyTables()).toEqual(["keyring"]);
  const { rows } = tables.find(({ name }) => name === "segments");
  for (const kind of ["catalog", "terms", "vectors"])
    expect(rows.filter((row) => row.kind === kind).length).toBeGreaterThan(2);
});

test("every read has a true answer to compare with, and it is the same in a fresh process", async () => {
  const answered = new Set(questions.filter(({ truth }) => "value" in truth).map(({ name }) => name));
  const all = [...READS, ...libraryQuestions(world)].map(({ name }) => name);
  expect(all.filter((name) => !answered.has(name))).toEqual([]);
  const fresh = await open();
  onTestFinished(() => fresh.store.close());
  for (const question of questions)
    expect(await answerTo(question, fresh, knownIds), question.label).toEqual(question.truth);
});

test("every method that no door offers is asked too, or is listed here as one that writes", () => {
  const ofMemory = `repair upkeep withLease pin.accept imports.match imports.write imports.takeKeys imports.undo l3.anchor l3.credential l3.cosign l3.tiles l3.reset
    keys.protect keys.rotate keys.rekey keys.split keys.revoke keys.backup keys.declareGone keys.panic keys.releasePrecautions
    keys.useProvider keys.shred keys.makeSuccessorKey keys.succeed keys.endorse`;
  const ofWorkflows = "act commit turn entities.add freshness.probe jobs.enqueue jobs.cancel jobs.run";
  const writes = [
    ...ofMemory.split(/\s+/).map((name) => `memory.${name}`),
    ...ofWorkflows.split(" ").map((name) => `workflows.${name}`),
  ];
  const libraryOnly = DECLARED_METHODS.filter(({ name }) => name === undefined).map(({ path }) => path);
  expect(libraryOnly.sort()).toEqual([...writes, ...Object.keys(LIBRARY_READS)].sort());
});

test.each(["columns", "rows", "whole tables", "pairs of tables", "all tables"])(
  "after each edit of %s, every read and dry run is true or is refused",
  async (group) => {
    const [findings, tally] = [[], newTally()];
    for (const edit of edits[group]) {
      const ways = OPEN_AND_CLOSED;
      const isSampled = group !== "all tables" && scaled(true, false);
      findings.push(...(await findingsOf(edit, tally, isSampled ? [ways[pick(2, edit.name, "way")]] : ways)));
    }
    console.info(group, { edits: edits[group].length, ...tally });
    expect(findings).toEqual([]);
    expect(Math.min(tally.true, tally.refused)).toBeGreaterThan(0);
  },
  NO_HURRY,
);

/** One edit in so many, or all. A whole older copy is not damaged. */
const someEdits = (oneIn, label) =>
  Object.values(edits)
    .flat()
    .filter((edit) => !edits["all tables"].includes(edit))
    .filter(({ name }) => scaled(pick(oneIn, name, label) === 0, true));

test(
  "a repair is refused, or makes every answer true",
  async () => {
    const [findings, tally] = [[], newTally()];
    for (const edit of someEdits(5, "repair")) findings.push(...(await findingsOf(edit, tally, ["and a repair"])));
    console.info("repair", tally);
    expect(findings).toEqual([]);
    expect(Math.min(tally.true, tally.refused)).toBeGreaterThan(0);
  },
  NO_HURRY,
);

/** Expects each edit to end in the first of `outcomes`, or for some in another. */
async function expectCured(label, outcomes, cure, lastEdit = () => {}) {
  const ended = [];
  for (const { name, edit } of someEdits(4, label)) {
    const both = (database) => [edit(database), lastEdit(database)];
    ended.push({ name, outcome: await onEditedCopy(world, both, cure) });
  }
  const count = (wanted) => ended.filter(({ outcome }) => outcome === wanted).length;
  console.info(label, Object.fromEntries(outcomes.map((outcome) => [outcome, count(outcome)])));
  expect(ended.filter(({ outcome }) => !outcomes.includes(outcome))).toEqual([]);
  expect(count(outcomes[0])).toBeGreaterThan(ended.length / 2);
}

test(
  "panic leaves no key, whatever was edited",
  () => expectCured("panic", ["logged", "not logged"], panicking(personalKeys(witness))),
  NO_HURRY,
);

test(
  "a damaged record is forgotten by its id, whatever else was edited, unless the log can take no tombstone",
  () => {
    const { lift } = world.facts;
    const seq = witness.store.read(({ catalog }) => catalog.seqOf(lift));
    // It fails only where the edit has spoilt the whole table.
    const spoil = (database) =>
      attempt(() => database.prepare("UPDATE bodies SET data = x'00' WHERE seq = ?").run(seq));
    return expectCured("forget", ["forgotten", "log beyond proof"], forgetting(lift, personalKeys(witness)), spoil);
  },
  NO_HURRY,
);

test.each([
  ["the pin", () => vi.spyOn(Pin.prototype, "rollback"), () => wholeCopy(world.copies[2])],
  [
    "the error for a missing body",
    () => vi.spyOn(Damage.prototype, "meet"),
    () => (db) => db.exec("DELETE FROM bodies"),
  ],
])("with %s switched off, this test finds wrong answers", async (name, spy, edit) => {
  const spies = [spy(), vi.spyOn(Pin.prototype, "moveTo")];
  for (const each of spies) each.mockReturnValue(undefined);
  onTestFinished(() => void vi.restoreAllMocks());
  const findings = await findingsOf({ name, edit: edit() }, newTally(), [
    ...OPEN_AND_CLOSED,
    "with every check on again",
  ]);
  // The third way only lets the witness find that its caches were filled without the check.
  expect(findings.slice(0, 2)).toEqual(OPEN_AND_CLOSED.map((way) => expect.stringContaining(`${name}, ${way}: `)));
});

describe("with the signing keys of an anchoring credential", () => {
  function seeds() {
    const { logSeed, anchorSeed } = custodyOf(witness.store).keyring;
    return { logSeed, anchorSeed };
  }

  /** The code with which each cure ends, or "done". */
  async function curesAfter(edit) {
    const cure = (use) =>
      onEditedCopy(world, edit, (context) =>
        use(facadeOver(context)).then(
          () => "done",
          ({ code }) => code,
        ),
      );
    return [await cure((memory) => memory.repair()), await cure((memory) => memory.forget(world.facts.lift))];
  }

  test(
    "after each rewrite of the log or the journal, every read and dry run is true or is refused",
    async () => {
      const [findings, tally] = [[], newTally()];
      const journal = { name: "hide where ciphertext went", edit: hidingCiphertext(seeds()) };
      for (const edit of [...signedEditsOf(seeds(), world), journal]) findings.push(...(await findingsOf(edit, tally)));
      expect(findings).toEqual([]);
      expect(Math.min(tally.true, tally.refused)).toBeGreaterThan(0);
    },
    NO_HURRY,
  );

  test(
    "neither a repair nor an erasure seals a rewritten log, even with no pin",
    async () => {
      for (const { name, edit } of signedEditsOf(seeds(), world)) {
        expect(await curesAfter(edit), name).toEqual(["beyond_repair", "log_damaged"]);
      }
    },
    NO_HURRY,
  );

  test("with a signature taken for the owner's word, a repair drops a legal hold", async () => {
    vi.spyOn(JournalTables.prototype, "seals").mockReturnValue(true);
    onTestFinished(() => void vi.restoreAllMocks());
    const [{ edit }] = signedEditsOf(seeds(), world);
    expect(await curesAfter(edit)).toContain("done");
  });
});

// It comes last, since it replaces the world.
describe("under a key provider", () => {
  beforeAll(() => enterWorld(`file:${mkdtempSync(join(folder, "provider-"))}`));

  /** What a provider changes is where the keyring lies, and that a whole older copy brings its own. */
  const isOfKeyring = ({ name }) => scaled(/\bkeyring\b|^put back all/.test(name), true);
  const chosenEdits = () => Object.values(edits).flat().filter(isOfKeyring);

  test(
    "every table has rows, and after each edit of the keyring's every read is true or is refused",
    async () => {
      expect(emptyTables()).toEqual([]);
      const [findings, tally] = [[], newTally()];
      for (const edit of chosenEdits()) findings.push(...(await findingsOf(edit, tally)));
      console.info("provider", { edits: chosenEdits().length, ...tally });
      expect(findings).toEqual([]);
      expect(Math.min(tally.true, tally.refused)).toBeGreaterThan(0);
    },
    NO_HURRY,
  );
});
