// Times the built l3-verify on a folder of synthetic bundles, and reports its peak memory.
// node bench/verifier.mjs [--entries N] [--bundle-mib N] [--bodies] [--monitor] [--dist DIR]
import { spawnSync } from "node:child_process";
import { generateKeyPairSync, hash, randomBytes, sign } from "node:crypto";
import { mkdtempSync, rmSync, statSync, writeFileSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { base58 } from "@scure/base";

const { values } = parseArgs({
  options: {
    entries: { type: "string", default: "1000000" },
    "bundle-mib": { type: "string", default: "4" },
    bodies: { type: "boolean", default: false },
    monitor: { type: "boolean", default: false },
    dist: { type: "string", default: "dist" },
  },
});
const [total, bundleBytes] = [Number(values.entries), Number(values["bundle-mib"]) * 2 ** 20];
const BODY_BYTES = 12 + 320 + 16;
const day = "2026-03-01";

const sha = (...parts) => hash("sha256", Buffer.concat(parts.map((part) => Buffer.from(part))), "buffer");
const rawKey = ({ publicKey }) => publicKey.export({ format: "der", type: "spki" }).subarray(-32);
const logKey = generateKeyPairSync("ed25519");
const origin = `memseal/${base58.encode(rawKey(generateKeyPairSync("ed25519")))}`;
const typedKey = Buffer.concat([Buffer.of(1), rawKey(logKey)]);
const keyId = sha(`${origin}\n`, typedKey).subarray(0, 4);

const split = (from, to) => from + 2 ** (31 - Math.clz32(to - from - 1));
function root(leaves, from, to, known = new Map()) {
  if (to - from < 2) return leaves[from] ?? sha();
  const [name, middle] = [to - from >= 256 && `${from}-${to}`, split(from, to)];
  const node = known.get(name) ?? sha([1], root(leaves, from, middle, known), root(leaves, middle, to, known));
  if (name) known.set(name, node);
  return node;
}

const [leaves, subtrees] = [[], new Map()];
const logRoot = (from, to) => root(leaves, from, to, subtrees);
function consistency(older, from, to) {
  if (older === to) return from === 0 ? [] : [logRoot(from, to)];
  const middle = split(from, to);
  if (older <= middle) return [...consistency(older, from, middle), logRoot(middle, to)];
  return [...consistency(older, middle, to), logRoot(from, middle)];
}

function nextBundle() {
  const [first, entries, records, bodyLeaves] = [leaves.length, [], [], []];
  for (let bytes = 0; bytes < bundleBytes && leaves.length < total; ) {
    const [seq, data] = [leaves.length, randomBytes(BODY_BYTES)];
    const [id, body] = [data.toString("hex", 0, 16), sha([0], data)];
    const seal = { body: body.toString("hex"), key: data.toString("hex", 16, 48) };
    const head = { day, erased: 0, id, prev: leaves.at(-1)?.toString("hex") ?? "0".repeat(64) };
    const rest = seq === 0 ? { seq, type: "genesis" } : { seal, seq, status: "active", type: "record" };
    const entry = JSON.stringify({ ...head, ...rest, v: 1 });
    entries.push(entry);
    leaves.push(sha([0], entry));
    bytes += JSON.stringify(entry).length + 1;
    if (!values.bodies || seq === 0) continue;
    records.push({ id, created_at: day, data: data.toString("base64") });
    bodyLeaves.push(body);
    bytes += JSON.stringify(records.at(-1)).length + 1;
  }
  const text = `${origin}\n${leaves.length}\n${logRoot(0, leaves.length).toString("base64")}\n`;
  const signature = Buffer.concat([keyId, sign(null, Buffer.from(text), logKey.privateKey)]).toString("base64");
  const proof = first === 0 ? [] : consistency(first, 0, leaves.length).map((node) => node.toString("base64"));
  const [format, owner] = ["memseal-l3/1", sha(origin).toString("hex")];
  const bundleRoot = root(bodyLeaves, 0, bodyLeaves.length).toString("hex");
  const statement = JSON.stringify({
    ...{ consistency: proof, created_at: day, entries: entries.length, first, format },
    ...{ last_leaf: leaves.at(-1).toString("hex"), leaves: records.length },
    ...{ log_root: logRoot(0, leaves.length).toString("hex"), owner, previous_size: first },
    ...{ root: bundleRoot, size: leaves.length },
  });
  return {
    ...{ format, created_at: day, owner, records, forgets: [], root: bundleRoot },
    log: {
      checkpoint: `${text}\n— ${origin} ${signature}\n`,
      previous_size: first,
      consistency: proof,
      first,
      entries,
      signature: sign(null, Buffer.from(`memseal-bundle/1\n${statement}`), logKey.privateKey).toString("base64"),
    },
  };
}

const folder = mkdtempSync(join(tmpdir(), "memseal-bench-"));
try {
  while (leaves.length < total) {
    writeFileSync(join(folder, `${String(leaves.length).padStart(10, "0")}.json`), JSON.stringify(nextBundle()));
  }
  const key = `${origin}+${keyId.toString("hex")}+${typedKey.toString("base64")}`;
  const meter = "data:text/javascript,process.on('exit',()=>console.error(JSON.stringify(process.resourceUsage())))";
  const argv = ["--import", meter, join(values.dist, "l3-verify.js"), key, "--from", folder, "--json"];
  // A monitor's first run is a full one. The run that is timed then finds nothing new.
  const state = join(folder, "monitor.state");
  if (values.monitor) {
    argv.push("--state", state);
    spawnSync(process.execPath, argv, { stdio: "ignore" });
  }
  const started = performance.now();
  const { stdout, stderr } = spawnSync(process.execPath, argv, { encoding: "utf8" });
  const seconds = (performance.now() - started) / 1000;
  const [verdict, usage] = [JSON.parse(stdout), JSON.parse(stderr)];
  if (!verdict.ok || verdict.checked.entries !== total) throw new Error(JSON.stringify(verdict.problems));
  console.log({
    machine: `${cpus().length} × ${cpus()[0].model}, Node ${process.version}`,
    bundles: verdict.anchors.length,
    ...verdict.checked,
    ...(values.monitor && { new: verdict.monitor.new, stateBytes: statSync(state).size }),
    seconds: Number(seconds.toFixed(1)),
    cpuSeconds: Number(((usage.userCPUTime + usage.systemCPUTime) / 1e6).toFixed(1)),
    entriesPerSecond: Math.round(total / seconds),
    peakMegabytes: Math.round((usage.maxRSS * 1024) / 1e6),
  });
} finally {
  rmSync(folder, { recursive: true, force: true });
}
