// Gives each input at its limit and one past it, and says how each try ended.
import { mkdirSync, readFileSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Keypair } from "@solana/web3.js";
import { readWallet } from "../../../anchor/network/wallet.js";
import { readUrl } from "../../../anchor/settings.js";
import { readCredential, writeCredential } from "../../../keys/credential.js";
import { newKeyring, parseKeyring } from "../../../keys/keyring.js";
import { readKeyring } from "../../../keys/keyring-file.js";
import { checkNewPassphrase } from "../../../keys/passphrase.js";
import { readSuccessorKey } from "../../../keys/successor-key.js";
import { publicKeyFrom } from "../../../src/cli/commands/source-keys.js";
import { combineShares } from "../../../src/custody/combine.js";
import { facadeOver } from "../../../src/memory/memory.js";
import { openContext, openMemory } from "../../../src/memory/open.js";
import { commit } from "../../../src/records/context.js";
import { linkParties } from "../../../src/records/lineage.js";
import { jsonEndpoint } from "../../../src/search/meaning/endpoint.js";
import { readLines } from "../../../src/store/backup/lines.js";
import { parseEntry } from "../../../verify/core/entry.js";
import { LIMITS } from "../../../verify/core/limits.js";
import { parseDocument } from "../../../verify/documents/json.js";
import { fileProbes } from "./file-probes.js";
import { chars, fields, pastOnly, serving, times } from "./probes.js";
import { input, say } from "./talk.js";
import { VERIFIER_PROBES } from "./verifier-probes.js";
import { workflowProbes } from "./workflow-probes.js";

const { folder, limits, skipped } = input();
const path = join(folder, "memory.db");
const context = await openContext({ path });
const memory = facadeOver(context);
const { id } = await memory.remember("A parent");

const nested = (n) => JSON.parse(`${'{"a":'.repeat(n)}1${"}".repeat(n)}`);
const opened = async (options) => (await openMemory({ path, ...options })).close();
const remember = (options) => memory.remember("A text", options);
const keyring = (more) => JSON.stringify({ format: "memseal-keyring/1", store: "", master: "", signing: "", ...more });

function fileOf(name, contents, size = undefined) {
  writeFileSync(join(folder, name), contents);
  if (size) truncateSync(join(folder, name), size);
  return join(folder, name);
}

const PROBES = {
  "A record's text": (n) => memory.remember(chars(n)),
  "A decision's prompt or answer": (n) => memory.decisions.record(`of ${n}`, { used: [id], input: chars(n) }),
  "The records of a decision": pastOnly((n) => memory.decisions.record("of many", { used: times(n, id) })),
  "An agent's text": (n) => memory.as({ agent: "scout" }).remember(chars(n)),
  "A subject, source, scope, session, key or tag": (n) => remember({ subject: chars(n) }),
  "An object, reason or other short text": (n) => remember({ key: "k", object: chars(n) }),
  "A record's tags": (n) => remember({ tags: times(n, "tag") }),
  "A record's parents": (n) => remember({ derivedFrom: times(n, id) }),
  "A record's inherited subjects and sources": (n) =>
    commit(
      context,
      (writing) =>
        linkParties(writing, {}, [
          { body: { parties: { subject: Array.from({ length: n }, (_, party) => `${party}`) } } },
        ]),
      true,
    ),
  "`meta` or `where`, as JSON": (n) => remember({ meta: { a: chars(n - '{"a":""}'.length) } }),
  "The depth of `meta` or `where`": (n) => remember({ meta: { field: nested(n) } }),
  "Fields in `where`": (n) => memory.recall("parent", { where: fields(n, 1) }),
  "The name of a field in `where`": (n) => memory.recall("parent", { where: { [chars(n)]: 1 } }),
  "The text of `$contains`": (n) => memory.recall("parent", { where: { text: { $contains: chars(n) } } }),
  "A time or a time zone": (n) => memory.list({ asOf: "2026-03-01".padEnd(n) }),
  "A path or other text among the options of `openMemory` or `l3`": (n) =>
    opened({ revertAuthority: { secret: chars(n) } }),
  "Sources in `sourceKeys`": (n) => opened({ sourceKeys: fields(n, []) }),
  "Keys of one source": (n) => opened({ sourceKeys: { crm: times(n, "ab".repeat(32)) } }),
  "A source key's file": (n) => publicKeyFrom(fileOf("lab.pub", "ab".repeat(32).padEnd(n))),
  "Records in one `rememberMany`": pastOnly((n) => memory.rememberMany(times(n, { text: "A text" }))),
  "Records on a page of `list`": (n) => memory.list({ limit: n }),
  "Ids in one `forget`": pastOnly((n) => memory.forget(times(n, id))),
  "A request id or a hold's matter": (n) => memory.forget(id, { requestId: chars(n), dryRun: true }),
  "A query": (n) => memory.recall(chars(n)),
  "Hits of one recall": (n) => memory.recall("parent", { limit: n }),
  "Scopes of one recall": (n) => memory.recall("parent", { scopes: times(n, "global") }),
  "Conditions in `prefer`": (n) => memory.recall("parent", { prefer: times(n, { where: { kind: "fact" } }) }),
  "Fields in `near`": (n) => memory.recall("parent", { near: { target: fields(n, 1) } }),
  "Seeds of the gate": (n) => memory.recall("parent", { gate: { seeds: times(n, "crm") } }),
  "Queries of one consolidation": pastOnly((n) => memory.consolidate({ queries: times(n, { query: "a", ids: [id] }) })),
  "Ids in one task's report": (n) => memory.dependencies.report(times(n, id), "good"),
  "A reply of a model service": (n) =>
    serving("{}".padEnd(n), (url) => jsonEndpoint({ api: "ollama", model: "m", url }, "/", "model")({})),
  "Episodes in one sleep": (n) => memory.sleep({ batch: n }),
  "Ids in one credit": pastOnly((n) => memory.trust.credit(times(n, id), "good")),
  "A checkpoint given as `since`": async (n) => memory.verify({ since: (await memory.checkpoint()).padEnd(n) }),
  "Witnesses, or authorities, of one anchor": pastOnly((n) =>
    memory.l3.anchor({ to: join(folder, "l3"), witnesses: times(n, "w") }),
  ),
  "An authority's reply, which may take 30 s": pastOnly((n) =>
    serving("0".repeat(n), (tsa) => memory.l3.anchor({ tsa })),
  ),
  "Gateways of one anchor": pastOnly((n) =>
    serving("", (url) =>
      memory.l3.anchor({ network: "localnet", rpc: url, upload: url, gateway: times(n, url), dryRun: true }),
    ),
  ),
  "A file that holds a URL": (n) => readUrl(`file:${fileOf("url", "http://127.0.0.1:1".padEnd(n))}`),
  "A file in a folder of anchors": pastOnly((n) => {
    mkdirSync(join(folder, "anchors"));
    fileOf("anchors/large.json", "", n);
    return memory.l3.anchor({ to: join(folder, "anchors") });
  }),
  "A wallet": (n) => readWallet(fileOf("wallet", JSON.stringify([...Keypair.generate().secretKey]).padEnd(n))),
  "An anchoring credential": (n) => {
    const file = join(folder, `credential-${n}`);
    writeCredential(file, newKeyring(""));
    return readCredential(fileOf("credential", readFileSync(file, "utf8").padEnd(n)));
  },
  ...fileProbes(folder),
  "A passphrase": (n) => checkNewPassphrase(chars(n)),
  "A successor key's file": (n) => {
    const key = { format: "memseal-successor-key/1", verifier_key: "", private_key: "ab".repeat(32) };
    return readSuccessorKey(fileOf("successor", JSON.stringify(key).padEnd(n)));
  },
  "A keyring": (n) => readKeyring(fileOf("keyring", keyring({}).padEnd(n))),
  // N is a power of two, so the next cost up is the nearest that can be asked for.
  "A keyring's scrypt cost, N × r × p": (n) =>
    parseKeyring(keyring({ scrypt: { N: 2 ** 20, r: Math.ceil(n / 2 ** 20), p: 1, salt: "" } })),
  "Legacy shares in a set": pastOnly((n) => memory.keys.split({ shares: n, threshold: 2 })),
  "The text that holds a share": pastOnly((n) => combineShares({ path, shares: [chars(n)], newPassphrase: "new" })),
  "A line of a backup": pastOnly((n) => readLines(fileOf("backup", "", n)).next()),
  "A log entry": pastOnly((n) => parseEntry("{}".padEnd(n))),
  "The depth of a report or disclosure": (n) => parseDocument(Buffer.from(JSON.stringify(nested(n)))),
  ...workflowProbes(memory, id),
  ...VERIFIER_PROBES,
};

async function outcome(probe, size) {
  try {
    await probe(size);
    return "accepted";
  } catch (error) {
    return error.code ?? error.stack;
  }
}

for (const [name, probe] of Object.entries(PROBES)) {
  if (skipped.includes(name)) continue;
  const limit = limits[name] ?? LIMITS[name];
  const at = probe.pastOnly ? "accepted" : await outcome(probe, limit);
  const before = await memory.checkpoint();
  const past = await outcome(probe, limit + 1);
  say({ name, past, ...(at !== "accepted" && { at }), ...((await memory.checkpoint()) !== before && { wrote: true }) });
}
say({ peakMegabytes: process.resourceUsage().maxRSS / 1024 });
