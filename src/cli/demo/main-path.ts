// Remember, anchor, forget, verify, report.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Localnet, startLocalnet } from "../../../anchor/localnet/index.js";
import { MemsealError } from "../../../base/error.js";
import conversations from "../../../fixtures/conversations.json" with { type: "json" };
import { importFile } from "../../migrate/import.js";
import { count } from "../output.js";
import { type Stage, verdictLine } from "./stage.js";

const [SCOPE, PERSON, QUESTION] = ["support", "customer/ines", "who is allergic?"];

export const anchorsFolder = (stage: Stage) => join(stage.dir, "anchors");

async function remember(stage: Stage): Promise<void> {
  const { memory } = stage;
  stage.begin("Remember");
  const { imported } = await importFile(memory, { name: "conversations.json", content: JSON.stringify(conversations) });
  stage.say(
    `Imported ${count(imported, "turn")}, each sealed under a key of its own.`,
    imported === conversations.length,
  );
  for (const query of [QUESTION, "北京"]) {
    const [best] = await memory.recall(query, { scope: SCOPE });
    stage.say(`recall "${query}" → ${best?.text}`, best !== undefined);
  }
}

/** Undefined, after saying why, if an optional package is not installed. */
async function unlessMissing<Result>(stage: Stage, work: () => Promise<Result>): Promise<Result | undefined> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof MemsealError && error.code === "missing_package")) throw error;
    stage.say(`Skipped the loopback network. ${error.message}`);
    return undefined;
  }
}

async function anchorToFolder(stage: Stage): Promise<void> {
  const { size, anchors } = await stage.memory.l3.anchor({ to: anchorsFolder(stage), publish: "ciphertext" });
  stage.say(
    `Anchored to a folder, with the ciphertext: the log is at ${count(size, "entry", "entries")}.`,
    anchors.length > 0,
  );
}

async function anchorToNetwork(stage: Stage, localnet: Localnet): Promise<Localnet> {
  const { rpc, upload, gateway, wallet } = localnet;
  const { anchors } = await stage.memory.l3.anchor({ network: "localnet", rpc, upload, gateway, wallet });
  const transaction = anchors.at(-1)?.transaction;
  stage.say(
    `Anchored to the loopback Arweave and Solana: transaction ${transaction?.slice(0, 16)}…`,
    transaction !== undefined,
  );
  return localnet;
}

async function forget(stage: Stage): Promise<void> {
  const { memory } = stage;
  stage.begin("Forget one person");
  const { erased, purged } = await memory.forgetSubject(PERSON, { requestId: "DSR-0001", ground: "consent_withdrawn" });
  stage.say(
    `Destroyed the keys of ${count(erased.length, "record")}; purged from disk: ${purged}.`,
    erased.length > 0 && purged,
  );
  const hits = await memory.recall(QUESTION, { scope: SCOPE });
  stage.say(`recall "${QUESTION}" → ${count(hits.length, "hit")}`, hits.length === 0);
  const { records } = await memory.stats();
  stage.say(`The other ${count(records, "record")} are untouched.`, records === conversations.length - erased.length);
}

async function check(stage: Stage, localnet: Localnet | undefined): Promise<void> {
  stage.begin("Strangers check it, with the verifier key alone");
  stage.say(stage.memory.verifierKey);
  const places = {
    "the folder": ["--from", anchorsFolder(stage)],
    ...(localnet && { "the network": ["--network", "localnet", "--rpc", localnet.rpc, "--gateway", localnet.gateway] }),
  };
  for (const [place, args] of Object.entries(places)) {
    const verdict = await stage.stranger(...args);
    const { entries = 0, tombstones = 0 } = verdict.checked ?? {};
    stage.say(
      `l3-verify on ${place}: ${verdictLine(verdict)}, ${entries} entries with ${tombstones} tombstones.`,
      verdict.ok && tombstones > 0,
    );
  }
  const report = await stage.memory.governanceReport();
  const file = join(stage.dir, "report.json");
  writeFileSync(file, JSON.stringify(report));
  const verdict = await stage.stranger("--file", file, ...places["the folder"]);
  const totals = `${count(report.proven?.requests ?? 0, "request")} that erased ${count(report.proven?.records ?? 0, "record")}`;
  stage.say(`l3-verify on the governance report: ${verdictLine(verdict)}, ${totals}.`, verdict.ok);
}

export async function mainPath(stage: Stage): Promise<void> {
  await remember(stage);
  stage.begin("Anchor");
  await anchorToFolder(stage);
  const started = await unlessMissing(stage, startLocalnet);
  try {
    const localnet = started && (await unlessMissing(stage, () => anchorToNetwork(stage, started)));
    await forget(stage);
    await anchorToFolder(stage);
    if (localnet) await anchorToNetwork(stage, localnet);
    await check(stage, localnet);
  } finally {
    await started?.close();
  }
}
