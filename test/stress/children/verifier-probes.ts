// By their names in verify/core/limits.ts.

import { truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { base58 } from "@scure/base";
import { check } from "../../../verify/check.js";
import { readBundleJson } from "../../../verify/core/bundle.js";
import { parseEntry } from "../../../verify/core/entry.js";
import { parseProof } from "../../../verify/core/merkle.js";
import { parseNote, parseVerifierKey } from "../../../verify/core/note.js";
import { readTexts } from "../../../verify/documents/decision-texts.js";
import { parseDocument } from "../../../verify/documents/json.js";
import { readNamedText } from "../../../verify/documents/text.js";
import { fromFolder, readWithin } from "../../../verify/log/folder.js";
import { Replayer } from "../../../verify/log/replay.js";
import { fromTiles } from "../../../verify/log/tiles.js";
import { timestampsBeside } from "../../../verify/log/timestamps.js";
import { request } from "../../../verify/solana/http.js";
import { NETWORKS } from "../../../verify/solana/networks.js";
import { checkGenesis, historyOf } from "../../../verify/solana/rpc.js";
import { parseTransaction } from "../../../verify/solana/transaction.js";
import { trusting } from "../../../verify/time/roots.js";
import { stateAt } from "../../../verify/ui/command-state.js";
import { TestLog } from "../../verify/writer.js";
import { chars, pastOnly, refuse, serving, times } from "./probes.js";
import { input } from "./talk.js";

const [ID, HASH] = ["a".repeat(32), "a".repeat(64)];
const unread = (size) => ({ name: "a", size, read: () => refuse("read") });
const besideLog = (files) => timestampsBeside(files, "", { facts: { anchors: [] } }, () => refuse("opened"));
const note = (text, signatures) => `${text}\n\n${"— name AAAAAAAA\n".repeat(signatures)}`;
const tombstone = (entries) =>
  JSON.stringify({
    day: "2026-01-01",
    entries,
    erased: 1,
    erasure: ID,
    id: ID,
    party: ID,
    prev: HASH,
    seq: 1,
    type: "tombstone",
    v: 1,
  });

/** One signer, and one call whose data fills the rest. */
function transactionOf(size) {
  const start = [1, ...times(64, 0), 1, 0, 0, 2, ...times(64, 1), ...times(32, 0), 1, 1, 0];
  const length = size - start.length - 2;
  return Uint8Array.from([...start, 0x80 | (length & 0x7f), length >> 7, ...times(length, 0)]);
}

/** A node whose history has `length` transactions. */
function history(length) {
  let sent = 0;
  return (_, response) => {
    const result = times(Math.min(1000, length - sent), 0).map(() => {
      const signature = Buffer.alloc(64, 1);
      signature.writeUInt32BE(++sent, 60);
      return { signature: base58.encode(signature) };
    });
    response.end(JSON.stringify({ result }));
  };
}

/** A server that is busy until the given try, and asks for a wait. */
function busyUntil(attempt, seconds) {
  let tries = 0;
  return (_, response) => response.writeHead(++tries < attempt ? 503 : 200, { "retry-after": seconds }).end();
}
const get = (url) => request(url, 1, "unreachable");

export const VERIFIER_PROBES = {
  entryBytes: pastOnly((n) => parseEntry('{"v":2}'.padEnd(n))),
  idsInEntry: (n) => parseEntry(tombstone(times(n, ID))),
  entries: pastOnly((n) => new Replayer().authenticate({ first: n - 1, entries: [{}] })),
  noteBytes: (n) => parseNote(note(chars(n - Buffer.byteLength(note("", 1))), 1)),
  noteSignatures: (n) => parseNote(note("text", n)),
  proofHashes: (n) => parseProof(times(n, Buffer.alloc(32).toString("base64"))) ?? refuse("refused"),
  proofBytes: (size) => readNamedText({ name: "a.txt", size, read: async () => Buffer.from(`${chars(size - 1)}\n`) }),
  bundleBytes: pastOnly((n) => readBundleJson(new Uint8Array(n))),
  bundleValues: (n) => readBundleJson(Buffer.from(`{"format":"","a":[${"0,".repeat(n - 3)}0]}`)),
  bundles: (n) => fromFolder(times(n, { name: "a.json", size: 0 })),
  files: pastOnly(async (n) => {
    const { problems } = await check({ key: input().key, files: times(n, { name: "a.json", size: 0 }) });
    return refuse(problems[0].code);
  }),
  tileBytes: pastOnly(async (size) => {
    const log = new TestLog().grow(1);
    const { tiles } = await fromTiles(parseVerifierKey(log.key), async (name, maxBytes) => {
      if (name.startsWith("tile/")) return readWithin(maxBytes, { name, size, read: () => refuse("read") });
      return name === "checkpoint" ? Buffer.from(log.checkpoint()) : undefined;
    });
    return tiles.entriesOf(0);
  }),
  stateBytes: pastOnly((size) => {
    const path = join(input().folder, "monitor.state");
    writeFileSync(path, "");
    truncateSync(path, size);
    return stateAt(path, [])(() => refuse("read"));
  }),
  fileBytes: pastOnly(async (size) => {
    const { problems } = await check({
      key: input().key,
      files: [{ name: "a.json", size, read: () => refuse("read") }],
    });
    return refuse(problems[0].code);
  }),
  fileValues: pastOnly((n) =>
    parseDocument(Buffer.from(`{"list":[${"0,".repeat(n - 2)}0]}`), { list: (list) => list }),
  ),
  partValues: (n) => parseDocument(Buffer.from(`{"list":[${"0,".repeat(n - 2)}0]}`)),
  promptBytes: pastOnly((size) => readTexts({ input: unread(size) })),
  rootsBytes: pastOnly((size) => trusting([unread(size)])),
  tokenBytes: pastOnly((size) => besideLog([unread(size)])),
  tokens: pastOnly((n) => besideLog(times(n, unread(0)))),
  transactionBytes: (n) => parseTransaction(transactionOf(n)),
  transactions: pastOnly((n) =>
    serving(history(n), async (rpc) => {
      for await (const _ of historyOf(rpc, "address"));
    }),
  ),
  rpcReplyBytes: (n) => serving('{"result":"hash"}'.padEnd(n), (rpc) => checkGenesis(rpc, NETWORKS.localnet)),
  silenceSeconds: pastOnly((n) => serving((_, response) => setTimeout(() => response.end(), n * 1000), get)),
  retryWaitSeconds: pastOnly((n) => serving(busyUntil(2, n), get)),
  attempts: (n) => serving(busyUntil(n, 0), get),
};
