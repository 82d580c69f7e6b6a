// Remember, anchor, forget, verify, report.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Localnet, startLocalnet } from "../../../anchor/localnet/index.js";
import { MemsealError } from "../../../base/error.js";
import conversations from "../../../fixtures/conversations.json" with { type: "json" };
import { importFile } from "../../migrate/import.js";
import { count } from "../output.js";
import { type Demo, verdictLine } from "./demo.js";

const [SCOPE, PERSON, QUESTION] = ["support", "customer/ines", "who is allergic?"];

export const anchorsFolder = (demo: Demo) => join(demo.dir, "anchors");

async function remember(demo: Demo): Promise<void> {
  const { memory } = demo;
  demo.begin("Remember");
  const { imported } = await importFile(memory, { name: "conversations.json", content: JSON.stringify(conversations) });
  demo.say(
    `Imported ${count(imported, "turn")}, each sealed under a key of its own.`,
    imported === conversations.length,
  );
  for (const query of [QUESTION, "北京"]) {
    const [best] = await memory.recall(query, { scope: SCOPE });
    demo.say(`recall "${query}" → ${best?.text}`, best !== undefined);
  }
}

/** Undefined, after saying why, if an optional package is not installed. */
async function unlessMissing<Result>(demo: Demo, work: () => Promise<Result>): Promise<Result | undefined> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof MemsealError && error.code === "missing_package")) throw error;
    demo.say(`Skipped the loopback network. ${error.message}`);
    return undefined;
  }
}

async function anchorToFolder(demo: Demo): Promise<void> {
  const { size, anchors } = await demo.memory.l3.anchor({ to: anchorsFolder(demo), publish: "ciphertext" });
  demo.say(
    `Anchored to a folder, with the ciphertext: the log is at ${count(size, "entry", "entries")}.`,
    anchors.length > 0,
  );
}

async function anchorToNetwork(demo: Demo, localnet: Localnet): Promise<Localnet> {
  const { rpc, upload, gateway, wallet } = localnet;
  const { anchors } = await demo.memory.l3.anchor({ network: "localnet", rpc, upload, gateway, wallet });
  const transaction = anchors.at(-1)?.transaction;
  demo.say(
    `Anchored to the loopback Arweave and Solana: transaction ${transaction?.slice(0, 16)}…`,
    transaction !== undefined,
  );
  return localnet;
}

async function forget(demo: Demo): Promise<void> {
  const { memory } = demo;
  demo.begin("Forget one person");
  const { erased, purged } = await memory.forgetSubject(PERSON, { requestId: "DSR-0001", ground: "consent_withdrawn" });
  demo.say(
    `Destroyed the keys of ${count(erased.length, "record")}; purged from disk: ${purged}.`,
    erased.length > 0 && purged,
  );
  const hits = await memory.recall(QUESTION, { scope: SCOPE });
  demo.say(`recall "${QUESTION}" → ${count(hits.length, "hit")}`, hits.length === 0);
  const { records } = await memory.stats();
  demo.say(`The other ${count(records, "record")} are untouched.`, records === conversations.length - erased.length);
}

async function check(demo: Demo, localnet: Localnet | undefined): Promise<void> {
  demo.begin("Strangers check it, with the verifier key alone");
  demo.say(demo.memory.verifierKey);
  const places = {
    "the folder": ["--from", anchorsFolder(demo)],
    ...(localnet && { "the network": ["--network", "localnet", "--rpc", localnet.rpc, "--gateway", localnet.gateway] }),
  };
  for (const [place, args] of Object.entries(places)) {
    const verdict = await demo.stranger(...args);
    const { entries = 0, tombstones = 0 } = verdict.checked ?? {};
    demo.say(
      `l3-verify on ${place}: ${verdictLine(verdict)}, ${entries} entries with ${tombstones} tombstones.`,
      verdict.ok && tombstones > 0,
    );
  }
  const report = await demo.memory.governanceReport();
  const file = join(demo.dir, "report.json");
  writeFileSync(file, JSON.stringify(report));
  const verdict = await demo.stranger("--file", file, ...places["the folder"]);
  const totals = `${count(report.register_totals.requests, "request")} that erased ${count(report.proven?.records ?? 0, "record")}`;
  demo.say(`l3-verify on the governance report: ${verdictLine(verdict)}, ${totals}.`, verdict.ok);
}

export async function mainPath(demo: Demo): Promise<void> {
  await remember(demo);
  demo.begin("Anchor");
  await anchorToFolder(demo);
  const started = await unlessMissing(demo, startLocalnet);
  try {
    const localnet = started && (await unlessMissing(demo, () => anchorToNetwork(demo, started)));
    await forget(demo);
    await anchorToFolder(demo);
    if (localnet) await anchorToNetwork(demo, localnet);
    await check(demo, localnet);
  } finally {
    await started?.close();
  }
}
