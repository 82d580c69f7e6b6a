// A second writer of successions, made from docs/formats.md alone, which will sign anything.
import { Keypair } from "@solana/web3.js";
import { tempDir } from "../support/files.js";
import { landMemo } from "../support/localnet.js";
import { put } from "../verify/monitor/support.js";
import { keyPair, root, sha, TestLog } from "../verify/writer.js";

const sealKey = (label, { publicKey }) => sha("memseal-key/1\n", sha(`${label}\n`, publicKey)).toString("hex");
const event = (log, key) => log.append({ type: "event", action: "successor", seal: { body: "ab".repeat(32), key } });

export function commit(log, pair) {
  event(log, sealKey("memseal-successor/1", pair));
  return log;
}

function signed(log, fields, by) {
  const body = `memseal-succession/1;old=${log.key};${fields}`;
  const word = `${body};sig=${log.logPair.sign(body).toString("base64")}`;
  const offered = by && `${word};by=${by.publicKey.toString("hex")}`;
  return by ? `${offered};endorsed=${by.sign(offered).toString("base64")}` : word;
}

export const replacement = (log, by, next) => signed(log, `next=${sealKey("memseal-successor/1", next)}`, by);

/** Logs a replacement, and gives its statement. */
export function replace(log, by, next) {
  event(log, sealKey("memseal-successor-replaced/1", by));
  commit(log, next);
  return replacement(log, by, next);
}

const rootAt = (log, size) => root(log.leaves.slice(0, size)).toString("hex");

/** A log of three entries that continues `old`, and the statement that names it. */
export function successorOf(old, name, by, { size = old.size, anchored = [], cites = size } = {}) {
  const log = new TestLog(name);
  log.append({ type: "genesis", continues: { origin: old.origin, size: cites, root: rootAt(old, cites) } });
  const earlier = anchored.length > 0 ? `;anchored=${anchored.map((one) => `${one}:${rootAt(old, one)}`)}` : "";
  return { log: log.grow(3), statement: signed(old, `new=${log.key};log=${size}:${rootAt(old, size)}${earlier}`, by) };
}

export const [OWNER, SECOND, THIEF] = ["owner's successor", "second successor", "thief's successor"].map(keyPair);

/** Eight entries, of which entry 3 commits to the owner's successor key. */
export const ownersLog = () => commit(new TestLog().grow(3), OWNER).grow(8);

/** The thief's log: the owner's up to `shared` entries, his own commitment, and more. */
export function thiefsLog(shared, size = 10, from = ownersLog()) {
  const log = new TestLog();
  Object.assign(log, { texts: from.texts.slice(0, shared), leaves: from.leaves.slice(0, shared), salt: "thief" });
  if (shared === 0) log.day = "2020-01-01";
  return commit(log.grow(Math.max(shared, 1)), THIEF).grow(size);
}

export const announce = (net, log, statement) => landMemo(net, statement, { mention: log.origin.slice(8) });
export const postAs = (net, log, text) => landMemo(net, text, { signer: Keypair.fromSeed(log.anchorPair.seed) });

/** A folder of bundles and statements. */
export function folderOf(...items) {
  return addTo(tempDir(), ...items);
}

export function addTo(folder, ...items) {
  for (const item of items) {
    const name = sha(JSON.stringify(item)).toString("hex").slice(0, 8);
    put(folder, `${name}.${typeof item === "string" ? "succession" : "json"}`, item);
  }
  return folder;
}
