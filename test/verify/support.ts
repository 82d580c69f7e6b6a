import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Keypair } from "@solana/web3.js";
import { check } from "../../verify/check.js";
import { runVerifier } from "../../verify/ui/command.js";
import { tempDir } from "../support/files.js";
import { landMemo, storePayload } from "../support/localnet.js";
import { memoOf } from "./writer.js";

const bytesOf = (value) =>
  Buffer.from(typeof value === "string" || value instanceof Uint8Array ? value : JSON.stringify(value));

export function asFile(value, name = "file") {
  const bytes = bytesOf(value);
  return { name, size: bytes.length, read: async () => bytes };
}

export const checkBundles = (log, bundles, more = {}) =>
  check({ key: log.key, folders: [{ folder: bundles.map((bundle, i) => asFile(bundle, `${i}.json`)) }], ...more });

/** A verdict in brief, such as "failed entry_edited". */
export const brief = ({ status, problems }) => [status, ...new Set(problems.map(({ code }) => code))].join(" ");

export function folderOf(bundles) {
  const folder = tempDir();
  for (const [i, bundle] of bundles.entries()) writeFileSync(join(folder, `${i}.json`), bytesOf(bundle));
  return folder;
}

export function fileOf(value, name = "file") {
  const path = join(tempDir(), name);
  writeFileSync(path, bytesOf(value));
  return path;
}

/** Runs the command in this process. */
export async function run(...argv) {
  const output = { stdout: "", stderr: "" };
  const to = (name) => ({ write: (text) => (output[name] += text) });
  const exit = await runVerifier(argv.flat(), { stdout: to("stdout"), stderr: to("stderr") });
  return { exit, ...output };
}

export async function verdictFor(...argv) {
  const { exit, stdout } = await run(...argv, "--json");
  return { exit, ...JSON.parse(stdout) };
}

export const signerOf = (log) => Keypair.fromSeed(log.anchorPair.seed);

export function anchorAll(net, log, bundles) {
  return bundles.map((bundle) => {
    const id = storePayload(net, JSON.stringify(bundle));
    return { id, signature: landMemo(net, memoOf(bundle, id), { signer: signerOf(log) }) };
  });
}
