// @module-tag slow
// One store's year, through the commands: as its owner, a source, a third party, an auditor, an heir and a thief live it.
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { parseKeyring, unlockKeyring } from "../../keys/keyring.js";
import { secretOf } from "../../keys/secret.js";
import { ed25519Signer } from "../../keys/signer.js";
import { addTo, announce, commit, successorOf, THIEF } from "../succession/statements.js";
import { tempDir } from "../support/files.js";
import { localnet, readerArgs, writerArgs } from "../support/localnet.js";
import { post } from "../verify/monitor/support.js";
import { TestLog } from "../verify/writer.js";
import { done, l3Verify, memseal, screen } from "./terminal.js";

vi.mock("../../src/cli/streams.js", async (importOriginal) => {
  async function write(stream, text) {
    screen[stream === process.stdout ? "stdout" : "stderr"] += text;
  }
  const writeOut = (text) => write(process.stdout, text);
  return { ...(await importOriginal()), write, writeOut, showOnce: writeOut };
});

const [HOUR, DAY] = [3_600_000, 86_400_000];
const NEW_YEAR = Date.UTC(2031, 0, 1);
const PASSPHRASE = "the clinic's long passphrase";
const SUBJECTS = 200;
const DAYS = {
  keyLeaks: 100,
  leakFound: 112,
  hostRestores: 140,
  jobStops: 170,
  jobResumes: 174,
  diskDies: 206,
  audit: 250,
  ownerLeaves: 280,
  keyringStolen: 365,
};
const QUIET = [0];

const setClock = (day, hour) => vi.setSystemTime(NEW_YEAR + day * DAY + hour * HOUR);
const dateOf = (day) => new Date(NEW_YEAR + day * DAY).toISOString().slice(0, 10);
const idsOf = (records) => records.map(({ id }) => id).sort();

class Year {
  readonly root = tempDir();
  /** The ids of what the lab's first key attested before its leak, and after. */
  readonly attested = { before: [], after: [] };
  readonly forgotten = [];
  notes = 0;
  labKey = this.at("lab.key");
  key = "";

  constructor(readonly net) {}

  at(...names) {
    return join(this.root, ...names);
  }

  storeArgs(disk = "disk") {
    return ["--db", this.at(disk, "memory.db"), "--passphrase-file", this.at("passphrase")];
  }

  owner = (...args) => done(...args, ...this.storeArgs());

  /** The third party knows only the first key, and keeps a state for each place. */
  watchFolder = (...more) =>
    l3Verify(this.key, "--from", this.at("anchors"), "--state", this.at("folder.state"), "--max-age", "26h", ...more);
  watchNetwork = (...more) =>
    l3Verify(this.key, ...readerArgs(this.net), "--state", this.at("network.state"), "--max-age", "26h", ...more);

  async alarms() {
    return { folder: (await this.watchFolder()).outcome, network: (await this.watchNetwork()).outcome };
  }

  async attest(text, keyFile) {
    const signed = await memseal("attest", text, "--source", "lab", "--key-file", keyFile, "--json");
    return memseal("remember", text, "--source", "lab", "--attestation", signed.stdout, "--json", ...this.storeArgs());
  }
}

async function setUp(year) {
  const { owner } = year;
  for (const folder of ["disk", "stick", "safe"]) mkdirSync(year.at(folder));
  writeFileSync(year.at("passphrase"), PASSPHRASE);
  await owner("remember", "The clinic opens at eight");
  year.key = (await memseal("identity", "--db", year.at("disk", "memory.db"))).stdout.trim();
  year.leakedKey = (await done("source-key", "--out", year.labKey)).publicKey;
  await owner("source-key", "add", "lab", year.leakedKey);
  await owner("successor-key", "--out", year.at("safe", "successor.key"));
  await owner("legacy", "split", "--shares", 3, "--threshold", 2, "--out", year.at("safe", "sheets"), "--yes");
  await owner("l3", "--to", year.at("anchors"));
  await owner("l3", ...writerArgs(year.net));
  await owner("l3", "credential", "--out", year.at("job.credential"));
  await owner("backup", year.at("backups"), "--keys-to", year.at("stick", "keys"));
}

/** Five days in seven. On the other two the log is idle, and only heartbeats are anchored. */
async function work(year, day) {
  if (day % 7 >= 5) return;
  await year.owner("remember", `Seen on day ${day}`, "--subject", `patient-${year.notes++ % SUBJECTS}`);
  const isThiefWriting = day >= DAYS.keyLeaks && day < DAYS.leakFound;
  if (day % 7 === 0 || isThiefWriting) {
    const { id } = JSON.parse((await year.attest(`Result ${day} is normal`, year.labKey)).stdout);
    if (day < DAYS.leakFound) year.attested[isThiefWriting ? "after" : "before"].push(id);
  }
  if (day % 28 === 24) {
    const subject = `patient-${year.forgotten.length}`;
    const { erased } = await year.owner("forget", "--subject", subject, "--request-id", `DSR-${day}`, "--yes");
    expect(erased).not.toEqual([]);
    year.forgotten.push(erased);
  }
}

/** The job has no passphrase. Once a week the owner's own run also verifies and backs up. */
async function night(year, day) {
  if (day % 7 === 0) await year.owner("upkeep");
  else await done("upkeep", "--db", year.at("disk", "memory.db"), "--credential", year.at("job.credential"));
}

async function findLeak(year) {
  const { owner, leakedKey, attested } = year;
  const since = ["--compromised-since", dateOf(DAYS.keyLeaks)];
  expect(attested.after).toHaveLength(8);
  expect((await owner("source-key", "revoke", "lab", leakedKey, ...since)).compromised).toEqual(attested.after);
  const listed = await owner("list", "--attested-by", leakedKey, "--limit", 100);
  expect(idsOf(listed.records)).toEqual([...attested.before, ...attested.after].sort());
  expect((await owner("source-key", "retract", "lab", leakedKey)).invalidated).toEqual(attested.after);
  const standing = await owner("list", "--attested-by", leakedKey, "--status", "active", "--limit", 100);
  expect(idsOf(standing.records)).toEqual(attested.before.toSorted());
  expect((await year.attest("One more from the thief", year.labKey)).status).toBe(1);

  year.labKey = year.at("lab-2.key");
  await owner("source-key", "add", "lab", (await done("source-key", "--out", year.labKey)).publicKey);
  for (const [id, outcome] of [
    [attested.before[0], QUIET],
    [attested.after[0], [1, "attestation_compromised"]],
  ]) {
    const file = year.at(`${id}.json`);
    await owner("prove", id, "--out", file);
    expect((await l3Verify(year.key, "--file", file, "--source-key", leakedKey)).outcome).toEqual(outcome);
  }
}

/** The folder's host puts back a snapshot that is some days old, and then finds the newer one. */
async function hostRestores(year) {
  renameSync(year.at("anchors"), year.at("newer"));
  cpSync(year.at("snapshot"), year.at("anchors"), { recursive: true });
  expect((await year.watchFolder()).outcome).toEqual([1, "rollback"]);
  expect((await memseal("l3", "status", "--check", "--db", year.at("disk", "memory.db"))).status).toBe(1);
  rmSync(year.at("anchors"), { recursive: true });
  renameSync(year.at("newer"), year.at("anchors"));
}

/** Since the last backup, one subject has been forgotten, and records were written that only the receipts know. */
async function diskDies(year) {
  const [gone] = (await year.owner("forget", "--subject", "patient-100", "--yes")).erased;
  await year.owner("l3", "--all");
  const parts = [year.at("backups"), "--keys", year.at("stick", "keys")];
  await year.owner("backup", "check");
  rmSync(year.at("disk"), { recursive: true });
  mkdirSync(year.at("disk"));

  const rehearsal = await year.owner("recover", ...parts, "--dry-run");
  expect(readdirSync(year.at("disk"))).toEqual([]);
  const recovery = await year.owner("recover", ...parts);
  expect(recovery).toMatchObject({ verifierKey: year.key, records: rehearsal.records, lost: rehearsal.lost });
  expect(recovery.lost).toHaveLength(2);
  expect((await year.owner("prove", gone)).asserted.status).toBe("forgotten");
  await year.owner("backup", year.at("backups"), "--keys-to", year.at("stick", "keys"));
}

async function audit(year) {
  const { owner } = year;
  const fixed = year.at("fixed.txt");
  writeFileSync(fixed, (await memseal("checkpoint", "--db", year.at("disk", "memory.db"))).stdout);
  const draw = ["--sample", 10, "--seed", "six dice: 4 1 6 6 2 3", "--checkpoint", fixed];
  const { lost } = await owner("prove", ...draw, "--out", year.at("sample"), "--recipient", "The auditor");
  await owner("governance-report", "--out", year.at("report.html"));
  await owner("l3", "--all");

  const files = readdirSync(year.at("sample")).flatMap((name) => ["--file", year.at("sample", name)]);
  const sample = await l3Verify(year.key, "--from", year.at("anchors"), ...draw, ...files);
  expect(sample.outcome).toEqual(lost.length === 0 ? QUIET : [3, "sample_incomplete"]);
  expect((await l3Verify(year.key, ...readerArgs(year.net), "--file", year.at("report.html"))).outcome).toEqual(QUIET);
  const { events } = await owner("events", "--limit", 1000);
  const kinds = ["split", "backup", "recovery", "disclosure", "credential", "successor"];
  expect(events.map(({ kind }) => kind)).toEqual(expect.arrayContaining(kinds));
}

/** The passphrase has left with its holder. The job's credential goes on working. */
async function heirsTakeOver(year) {
  const sheets = readdirSync(year.at("safe", "sheets")).map((name) => year.at("safe", "sheets", name));
  writeFileSync(year.at("passphrase"), `${PASSPHRASE}, of the heirs`);
  const given = ["--db", year.at("disk", "memory.db"), "--new-passphrase-file", year.at("passphrase")];
  await done("legacy", "combine", ...sheets.slice(1), ...given);
}

/** A whole new history under the stolen keys, dated years back, with the thief's own commitment. */
async function historyFromNothing(year) {
  const stored = parseKeyring(readFileSync(year.at("loot", "memory.db.key"), "utf8"));
  const keyring = unlockKeyring(stored, await secretOf({ passphrase: readFileSync(year.at("passphrase"), "utf8") }));
  const pairOf = (seed) => {
    const { publicKey, sign } = ed25519Signer(seed);
    return { seed, publicKey, sign: (message) => sign(Buffer.from(message)) };
  };
  const log = Object.assign(new TestLog(), {
    logPair: pairOf(keyring.logSeed),
    anchorPair: pairOf(keyring.anchorSeed),
    origin: year.key.split("+")[0],
    key: year.key,
    day: "2020-01-01",
  });
  return commit(log.grow(1), THIEF).grow(2000);
}

async function theftAndSuccession(year, day) {
  const { net, owner, key } = year;
  const [anchors, heirsAnchors] = [year.at("anchors"), year.at("anchors-2")];
  cpSync(year.at("disk"), year.at("loot"), { recursive: true });
  await owner("remember", "Written after the copy was taken");
  await owner("l3", "--all");
  expect(await year.alarms()).toEqual({ folder: QUIET, network: QUIET });

  // The thief goes on from his copy. Away from the owner's folder and network, the command signs his fork.
  const thief = (...args) => done(...args, ...year.storeArgs("loot"), "--no-pin");
  await thief("remember", "Pay the thief", "--adopt", "moved");
  renameSync(anchors, year.at("away"));
  await thief("l3", "--to", year.at("forged"));
  renameSync(year.at("away"), anchors);
  for (const name of readdirSync(year.at("forged")).filter((one) => one.endsWith(".json")))
    cpSync(year.at("forged", name), join(anchors, `forged-${name}`));
  expect((await year.watchFolder()).outcome).toEqual([1, "fork"]);
  expect(existsSync(year.at("folder.state.fork"))).toBe(true);

  // Then he rewrites it all, in the folder and on the network, and names a successor of his own before the owner can.
  const rewritten = await historyFromNothing(year);
  const his = successorOf(rewritten, "the thief's next log", THIEF);
  for (const name of readdirSync(anchors).filter((one) => one.endsWith(".json"))) rmSync(join(anchors, name));
  addTo(anchors, rewritten.bundle(0, rewritten.size), his.statement);
  mkdirSync(year.at("forged-2"));
  addTo(year.at("forged-2"), his.log.bundle(0, 3), his.statement);
  post(net, rewritten, rewritten.bundle(0, rewritten.size), new Date().toISOString());
  post(net, his.log, his.log.bundle(0, 3), new Date().toISOString());
  announce(net, rewritten, his.statement);
  const refused = [1, "succession_refused"];
  expect((await year.watchNetwork()).outcome).toContain("fork");
  expect((await l3Verify(key, "--follow", ...readerArgs(net))).outcome).toEqual(refused);
  const hisFolders = ["--follow", "--from", anchors, "--from", year.at("forged-2")];
  expect((await l3Verify(key, ...hisFolders)).outcome).toEqual([3, "succession_unproven"]);
  // A copy of the state has no kept fork beside it, which would sound first.
  cpSync(year.at("folder.state"), year.at("copy.state"));
  expect((await l3Verify(key, ...hisFolders, "--state", year.at("copy.state"))).outcome).toEqual(refused);

  mkdirSync(year.at("disk-2"));
  const successorKey = ["--successor-key", year.at("safe", "successor.key")];
  const { verifierKey } = await owner("succeed", ...successorKey, "--to", year.at("disk-2", "memory.db"));
  const heir = (...args) => done(...args, ...year.storeArgs("disk-2"));
  await heir("l3", "--to", heirsAnchors);
  await heir("l3", ...writerArgs(net));
  expect((await memseal("remember", "Too late", ...year.storeArgs())).status).toBe(1);
  expect(await heir("verify")).toMatchObject({ ok: true });
  for (const id of year.forgotten.flat()) expect((await heir("prove", id)).asserted.status).toBe("forgotten");

  const followed = (by) => ({ outcome: QUIET, verifier_key: verifierKey, successions: [{ old: key, proven_by: by }] });
  expect(await l3Verify(key, "--follow", ...readerArgs(net))).toMatchObject(followed("network"));
  for (const later of [day, day + 1, day + 2]) {
    setClock(later, 23);
    await heir("l3", "--all", "--heartbeat");
    expect(await year.watchFolder("--follow", "--from", heirsAnchors)).toMatchObject(followed("state"));
    expect(await year.watchNetwork("--follow")).toMatchObject({ outcome: QUIET, verifier_key: verifierKey });
  }
}

const EVENTS = new Map([
  [DAYS.leakFound, findLeak],
  [DAYS.hostRestores - 5, (year) => cpSync(year.at("anchors"), year.at("snapshot"), { recursive: true })],
  [DAYS.hostRestores, hostRestores],
  [DAYS.diskDies, diskDies],
  [DAYS.audit, audit],
  [DAYS.ownerLeaves, heirsTakeOver],
]);

/** One night that is missed is within 26 hours when the monitor next runs, and a second is not. */
function alarmsDue(day) {
  const outcome = day > DAYS.jobStops && day < DAYS.jobResumes ? [1, "silence"] : QUIET;
  return { folder: outcome, network: outcome };
}

test("a year with a leaked source key, a dead disk and a stolen keyring", async () => {
  vi.useFakeTimers({ toFake: ["Date"], shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  setClock(0, 8);
  const year = new Year(await localnet());
  await setUp(year);

  for (let day = 0; day < DAYS.keyringStolen; day++) {
    setClock(day, 10);
    await EVENTS.get(day)?.(year);
    await work(year, day);
    setClock(day, 22);
    if (day < DAYS.jobStops || day >= DAYS.jobResumes) await night(year, day);
    setClock(day, 23);
    expect(await year.alarms(), `day ${day}`).toEqual(alarmsDue(day));
  }

  expect(year.notes).toBeGreaterThan(SUBJECTS);
  const wholeYear = await l3Verify(year.key, ...readerArgs(year.net));
  expect(wholeYear.outcome).toEqual(QUIET);
  expect(wholeYear.anchors.length).toBeGreaterThanOrEqual(361);
  expect(wholeYear.checked).toEqual((await year.watchNetwork()).checked);

  setClock(DAYS.keyringStolen, 10);
  await theftAndSuccession(year, DAYS.keyringStolen);
}, 1_800_000);
