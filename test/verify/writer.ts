// A second writer, made from docs/formats.md alone, which will sign anything that it is told to.
import { createCipheriv, createHash, createPrivateKey, createPublicKey, sign } from "node:crypto";
import { base58 } from "@scure/base";
import canonicalize from "canonicalize";

export const sha = (...parts) => parts.reduce((hash, part) => hash.update(part), createHash("sha256")).digest();
export const leafOf = (data) => sha("\x00", data);
const split = (n) => 2 ** Math.ceil(Math.log2(n) - 1);

export function root(leaves) {
  if (leaves.length < 2) return leaves[0] ?? sha("");
  const k = split(leaves.length);
  return sha("\x01", root(leaves.slice(0, k)), root(leaves.slice(k)));
}

export function inclusion(index, leaves) {
  if (leaves.length === 1) return [];
  const k = split(leaves.length);
  const [left, right] = [leaves.slice(0, k), leaves.slice(k)];
  return index < k ? [...inclusion(index, left), root(right)] : [...inclusion(index - k, right), root(left)];
}

export function consistency(m, leaves, whole = true) {
  if (m === leaves.length) return whole ? [] : [root(leaves)];
  const k = split(leaves.length);
  const [left, right] = [leaves.slice(0, k), leaves.slice(k)];
  return m <= k ? [...consistency(m, left, whole), root(right)] : [...consistency(m - k, right, false), root(left)];
}

export function keyPair(label) {
  const seed = sha(label);
  const der = Buffer.concat([Buffer.from("302e020100300506032b657004220420", "hex"), seed]);
  const secret = createPrivateKey({ key: der, format: "der", type: "pkcs8" });
  const publicKey = createPublicKey(secret).export({ format: "der", type: "spki" }).subarray(-32);
  return { seed, publicKey, sign: (message) => sign(null, Buffer.from(message), secret) };
}

export function noteKey(name, publicKey, type = 1) {
  const key = Buffer.concat([Buffer.of(type), publicKey]);
  const id = sha(`${name}\n`, key).subarray(0, 4);
  return {
    line: `${name}+${id.toString("hex")}+${key.toString("base64")}`,
    signatureLine: (...parts) => `— ${name} ${Buffer.concat([id, ...parts]).toString("base64")}\n`,
  };
}

export function witness(name, label = name) {
  const pair = keyPair(label);
  const { line, signatureLine } = noteKey(name, pair.publicKey, 4);
  function cosign(note, seconds = 0x6b2e4a57) {
    const time = Buffer.from(seconds.toString(16).padStart(16, "0"), "hex");
    return note + signatureLine(time, pair.sign(`cosignature/v1\ntime ${seconds}\n${note.split("\n\n")[0]}\n`));
  }
  return { key: line, cosign };
}

export class TestLog {
  texts = [];
  leaves = [];
  bodies = new Map();
  day = "2026-03-01";
  erased = 0;
  /** Ids and keys follow from this, so two logs that differ in it from some entry on are a fork. */
  salt = "";

  constructor(name = "store", logKey = `${name} log`) {
    this.anchorPair = keyPair(`${name} anchor`);
    this.logPair = keyPair(logKey);
    this.origin = `memseal/${base58.encode(this.anchorPair.publicKey)}`;
    this.key = noteKey(this.origin, this.logPair.publicKey).line;
  }

  get size() {
    return this.texts.length;
  }

  nextId() {
    return sha(`id ${this.salt} ${this.size}`).toString("hex").slice(0, 32);
  }

  entry(seq) {
    return JSON.parse(this.texts[seq]);
  }

  append(fields) {
    if (fields.type === "tombstone") this.erased++;
    const prev = this.leaves.at(-1)?.toString("hex") ?? "0".repeat(64);
    const entry = { v: 1, seq: this.size, prev, day: this.day, erased: this.erased, id: this.nextId(), ...fields };
    this.texts.push(canonicalize(entry));
    this.leaves.push(leafOf(this.texts.at(-1)));
    return entry.id;
  }

  sealed(fields, owner = "store", body = {}) {
    const [key, nonce] = [sha(`key ${this.nextId()}`), sha(`nonce ${this.nextId()}`).subarray(0, 12)];
    const json = JSON.stringify({ at: `${this.day}T09:00:00.000Z`, ...body });
    const cipher = createCipheriv("aes-256-gcm", key, nonce).setAAD(Buffer.from(owner));
    const padded = json + " ".repeat(-Buffer.byteLength(json) & 63);
    const data = Buffer.concat([nonce, cipher.update(padded), cipher.final(), cipher.getAuthTag()]);
    this.bodies.set(this.size, { data, key });
    const seal = { body: leafOf(data).toString("hex"), key: sha("memseal-key/1\n", key).toString("hex") };
    return this.append({ seal, ...fields });
  }

  record(fields = {}) {
    return this.sealed({ type: "record", status: "active", ...fields }, this.nextId(), { text: "Likes tea." });
  }

  grow(size) {
    if (this.size === 0) this.append({ type: "genesis" });
    while (this.size < size) this.record();
    return this;
  }

  signed(text) {
    return `${text}\n${noteKey(this.origin, this.logPair.publicKey).signatureLine(this.logPair.sign(text))}`;
  }

  checkpoint(size = this.size) {
    return this.signed(`${this.origin}\n${size}\n${root(this.leaves.slice(0, size)).toString("base64")}\n`);
  }

  /** Anchors `size` after `previous`, with entries `first` to `end` and the bodies at the given positions. */
  bundle(previous, size, { first = previous, end = size, bodies = [] } = {}) {
    const entries = this.texts.slice(first, end);
    const proof = previous > 0 ? consistency(previous, this.leaves.slice(0, size)) : [];
    const bundle = withRoot({
      format: "memseal-l3/1",
      created_at: this.day,
      owner: sha(this.origin).toString("hex"),
      records: bodies.map((seq) => {
        const { id, day } = this.entry(seq);
        return { id, created_at: day, data: this.bodies.get(seq).data.toString("base64") };
      }),
      forgets: entries
        .map((text) => JSON.parse(text))
        .filter(({ type }) => type === "tombstone")
        .map(({ record, party, day }) => ({ id: record ?? party, destroyed_at: day })),
      log: {
        checkpoint: this.checkpoint(size),
        previous_size: previous,
        consistency: proof.map((hash) => hash.toString("base64")),
        first,
        entries,
      },
    });
    return this.signBundle(bundle);
  }

  signBundle(bundle) {
    const { format, owner, created_at, root, records, forgets, log } = bundle;
    const [, size, logRoot] = log.checkpoint.split("\n");
    const statement = canonicalize({
      ...{ format, owner, created_at, root, leaves: records.length + forgets.length },
      ...{ size: Number(size), log_root: Buffer.from(logRoot, "base64").toString("hex") },
      ...{ previous_size: log.previous_size, consistency: log.consistency, first: log.first },
      entries: log.entries.length,
      last_leaf: log.entries.length > 0 ? leafOf(log.entries.at(-1)).toString("hex") : null,
    });
    log.signature = this.logPair.sign(`memseal-bundle/1\n${statement}`).toString("base64");
    return bundle;
  }

  proof(index, size = this.size, { carry = true } = {}) {
    const extra = carry ? [`extra ${Buffer.from(this.texts[index]).toString("base64")}`] : [];
    const hashes = inclusion(index, this.leaves.slice(0, size)).map((hash) => hash.toString("base64"));
    return `${["c2sp.org/tlog-proof@v1", ...extra, `index ${index}`, ...hashes].join("\n")}\n\n${this.checkpoint(size)}`;
  }
}

export function withRoot(bundle) {
  const records = bundle.records.map(({ data }) => leafOf(Buffer.from(data, "base64")));
  const forgets = bundle.forgets.map(({ id, destroyed_at }) => sha(`\x02AIFA-FORGET|${id}|${destroyed_at}`));
  return Object.assign(bundle, { root: root([...records, ...forgets]).toString("hex") });
}

export function memoOf({ root: bundleRoot, records, forgets, created_at, log }, arweaveId) {
  const [, size, logRoot] = log.checkpoint.split("\n");
  const logged = `${size}:${Buffer.from(logRoot, "base64").toString("hex")}`;
  return `MEMSEAL v1 root=${bundleRoot} n=${records.length + forgets.length} ar=${arweaveId} d=${created_at} log=${logged}`;
}

/** Fourteen entries of every type over two days, with two tombstones, in three bundles. */
export function story(log = new TestLog()) {
  log.append({ type: "genesis" });
  const partyId = "ab".repeat(16);
  const party = log.sealed({ type: "party" }, partyId);
  const first = log.record();
  const second = log.record({ derived_from: [first] });
  log.sealed({ type: "change", record: first, action: "confirm" }, first);
  log.day = "2026-03-02";
  log.record({ supersedes: second, policy: "keyed" });
  log.sealed({ type: "event", action: "rotation" });
  const erasure = log.sealed({ type: "erasure" });
  log.append({ type: "tombstone", erasure, record: first });
  log.append({ type: "tombstone", erasure, party: partyId, entries: [party] });
  log.grow(14);
  const bundles = [
    log.bundle(0, 5, { bodies: [2, 3] }),
    log.bundle(5, 11, { bodies: [5, 10] }),
    log.bundle(11, 14, { bodies: [12] }),
  ];
  return { log, bundles, first, erasure, party, partyId };
}

/** The same log up to `shared` entries, and another from there. */
export function forkOf(shared, size) {
  const log = new TestLog().grow(shared);
  log.salt = "fork";
  return log.grow(size);
}
