import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { base58 } from "@scure/base";
import { MEMO_PROGRAM } from "../../../verify/solana/transaction.js";
import { runVerifier } from "../../../verify/ui/command.js";
import { tempDir } from "../../support/files.js";
import { storePayload } from "../../support/localnet.js";
import { brief } from "../support.js";
import { memoOf, sha } from "../writer.js";

export const seconds = (time) => Date.parse(time) / 1000;
export const newState = () => join(tempDir(), "state");

/** Runs the command in this process, at the given time. `says` is its exit status and its verdict in brief. */
export async function at(time, ...argv) {
  let stdout = "";
  const output = { stdout: { write: (text) => (stdout += text) }, stderr: { write() {} } };
  const exit = await runVerifier([...argv.flat(), "--json"], output, () => Date.parse(time));
  const verdict = JSON.parse(stdout);
  return { says: `${exit} ${brief(verdict)}`, ...verdict };
}

export function put(folder, name, value) {
  mkdirSync(dirname(join(folder, name)), { recursive: true });
  writeFileSync(
    join(folder, name),
    typeof value === "string" || Buffer.isBuffer(value) ? value : JSON.stringify(value),
  );
}

/** Puts a signed anchor straight into a localnet's history, which costs far less than to execute it. */
export function post(
  net,
  log,
  bundle,
  time = `${bundle.created_at}T12:00:00Z`,
  id = storePayload(net, JSON.stringify(bundle)),
) {
  const [memo, slot] = [memoOf(bundle, id), ++net.chain.slot];
  const message = Buffer.concat([
    Buffer.of(1, 0, 1, 2),
    log.anchorPair.publicKey,
    base58.decode(MEMO_PROGRAM),
    sha(`block ${slot}`),
    Buffer.of(1, 1, 0, 0x80 | (memo.length & 0x7f), memo.length >> 7),
    Buffer.from(memo),
  ]);
  const signed = log.anchorPair.sign(message);
  const signature = base58.encode(signed);
  net.chain.landed.push({
    ...{ signature, slot, blockTime: seconds(time), finalized: true, err: null, fee: 0, logs: [], memos: [memo] },
    wire: Buffer.concat([Buffer.of(1), signed, message]),
    transaction: { version: "legacy" },
    addresses: [base58.encode(log.anchorPair.publicKey)],
  });
  return { id, signature };
}

/** How many transactions and bundles a localnet was asked for during `action`, and how many requests it got in all. */
export async function requestsDuring(net, action) {
  const from = net.faults.calls.length;
  const result = await action();
  const calls = net.faults.calls.slice(from);
  const count = (name) => calls.filter((call) => call === name).length;
  return { result, asked: { transactions: count("getTransaction"), bundles: count("raw"), all: calls.length } };
}

export function tileOf(texts) {
  return Buffer.concat(texts.flatMap((text) => [Buffer.of(text.length >> 8, text.length & 0xff), Buffer.from(text)]));
}

/** The entry tiles and the checkpoint of a log's first `size` entries, by c2sp.org/tlog-tiles. */
export function putTiles(folder, log, size = log.size) {
  for (let first = 0; first < size; first += 256) {
    const texts = log.texts.slice(first, Math.min(size, first + 256));
    const name = String(first / 256).padStart(3, "0") + (texts.length < 256 ? `.p/${texts.length}` : "");
    put(folder, `tile/entries/${name}`, tileOf(texts));
  }
  put(folder, "checkpoint", log.checkpoint(size));
  return folder;
}

/** A bundle with nothing in it, signed on `day`. */
export function heartbeat(log, day, size = log.size, previous = size) {
  return log.signBundle({ ...log.bundle(previous, size, { first: 0, end: 0 }), created_at: day });
}
