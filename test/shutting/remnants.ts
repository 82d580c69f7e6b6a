// Someone who has kept every byte that a store's files ever held, and tries every key on all of it.
import { existsSync, readFileSync } from "node:fs";
import { expect, onTestFinished } from "vitest";
import { attempt } from "../../base/attempt.js";
import { afterErasure, parseKeyring, unlockKeyring } from "../../keys/keyring.js";
import { unlockWithShares } from "../../keys/legacy.js";
import { withEpochs } from "../../keys/providers/given-provider.js";
import { decrypt, WRAPPED_KEY_BYTES } from "../../keys/seal.js";
import { secretOf } from "../../keys/secret.js";
import { quantise, unitVector } from "../../src/search/meaning/vector-block.js";
import { termsOf } from "../../src/search/terms.js";
import { FAN_OUT } from "../../src/store/keys/key-tree.js";
import { partsOf } from "../../src/store/parts.js";

/** How a row's header says that a column holds 60 bytes. */
const WRAPPED_COLUMN = Buffer.of(0x81, 0x04);
const ROOT = 4;

/** The two bytes before a row's header may be one varint, or the ends of two. */
const rowidsBefore = (bytes, at) => [bytes[at - 1], ((bytes[at - 2] & 0x7f) << 7) | bytes[at - 1]];

/** Finds wrapped keys by their shape, so in free space and in frames that were never committed too. */
function* wrappedKeysIn(bytes) {
  for (let at = bytes.indexOf(WRAPPED_COLUMN); at >= 0; at = bytes.indexOf(WRAPPED_COLUMN, at + 1)) {
    let start = at + WRAPPED_COLUMN.length;
    const wrapped = () => Buffer.from(bytes.subarray(start, start + WRAPPED_KEY_BYTES));
    if (bytes[at - 2] === 4 && bytes[at - 1] === 0) {
      for (const slot of rowidsBefore(bytes, at - 2)) {
        const parent = `0 ${Math.floor(slot / FAN_OUT)}`;
        for (const use of ["body", "segment"]) yield { parent, label: `${use} ${slot}`, wrapped: wrapped() };
      }
    }
    const types = [bytes[at - 2], bytes[at - 1]];
    if (bytes[at - 3] !== 5 || !types.every((type) => [1, 2, 8, 9].includes(type))) continue;
    const [level, position] = types.map((type) => {
      if (type >= 8) return type - 8;
      start += type;
      return bytes.readIntBE(start - type, type);
    });
    const parent =
      level === ROOT ? "master" : `${level + 1} ${level + 1 === ROOT ? 0 : Math.floor(position / FAN_OUT)}`;
    yield { parent, label: `bucket ${level} ${position}`, name: `${level} ${position}`, wrapped: wrapped() };
  }
}

export class Remnants {
  /** By the name of the bucket whose key would open them. */
  wrapped = new Map();
  sealed = new Map();
  erasures = new Map();
  keyrings = new Set();

  /** Keeps the files, and the pages in memory, at the end of each of a store's transactions, committed or not. */
  watch({ store }) {
    const parts = partsOf(store);
    const { sql } = parts;
    const run = sql.run.bind(sql);
    sql.run = (source, ...parameters) => {
      const isEnd = sql.isWriting && /^(COMMIT|ROLLBACK)/.test(source);
      if (isEnd) this.keepAll(parts);
      if (isEnd && source === "COMMIT" && this.cutsNextCommit) {
        this.cutsNextCommit = false;
        throw new Error("Cut short.");
      }
      const result = run(source, ...parameters);
      if (isEnd) this.keepFiles(parts.custody.files);
      return result;
    };
    onTestFinished(() => void delete sql.run);
    this.keepAll(parts);
  }

  keepAll({ sql, catalog, custody }) {
    sql.queued.flush();
    this.keepBytes(sql.database.serialize());
    this.keepFiles(custody.files);
    const keep = (data, label) => this.sealed.set(`${label} ${data.toString("hex")}`, { data, label });
    for (const { data, owner } of sql.rows("SELECT * FROM bodies")) keep(data, owner);
    for (const { data, owner, kind, first, last } of sql.rows("SELECT * FROM segments")) {
      keep(data, [owner, kind, first, last, kind === "catalog" ? "" : catalog.fingerprint(last)].join("\n"));
    }
    for (const row of sql.rows("SELECT * FROM entries WHERE json ->> 'type' = 'erasure'"))
      this.erasures.set(row.json, row);
    for (const json of sql.values("SELECT json FROM keyring")) this.keyrings.add(json);
  }

  keepFiles({ path, keyring }) {
    for (const file of [path, `${path}-wal`].filter(existsSync)) this.keepBytes(readFileSync(file));
    if (keyring !== path && existsSync(keyring)) this.keyrings.add(readFileSync(keyring, "utf8"));
  }

  keepKeyPart(file) {
    const [header, ...lines] = readFileSync(file, "utf8").trim().split("\n").map(JSON.parse);
    this.keyrings.add(JSON.stringify(header.keyring));
    for (const { slot, owner } of lines.filter(({ fate }) => fate === "kept")) {
      this.keepWrapped({ parent: "master", label: owner, wrapped: Buffer.from(slot, "base64") });
    }
  }

  keepBytes(bytes) {
    for (const found of wrappedKeysIn(bytes)) this.keepWrapped(found);
  }

  keepWrapped(found) {
    if (!this.wrapped.has(found.parent)) this.wrapped.set(found.parent, new Map());
    this.wrapped.get(found.parent).set(`${found.label} ${found.wrapped.toString("hex")}`, found);
  }

  /** Every master key that these keyrings give up to the secret, the shares or both, and every one that those lead to. */
  async mastersIn(keyrings, { shares = [], ...given }) {
    const secret = await secretOf(given);
    const opened = [];
    for (const stored of [...keyrings].map((text) => parseKeyring(text))) {
      const ways = [
        withEpochs(() => unlockKeyring(stored, secret)).catch(() => {}),
        ...shares.flatMap((set) =>
          [undefined, secret].map((also) => unlockWithShares(stored, set, also).catch(() => {})),
        ),
      ];
      opened.push(...(await Promise.all(ways)).filter(Boolean));
    }
    const found = new Map();
    const follow = (keyring) => {
      if (found.has(keyring.master.toString("hex"))) return;
      found.set(keyring.master.toString("hex"), keyring.master);
      // Any erasure may have been the next, since some were never committed. Only a key that wraps a root leads on.
      for (const erasure of this.erasures.values()) {
        const next = afterErasure(keyring, erasure);
        if (this.openedBy(next.master, "master").length > 0) follow(next);
      }
    };
    for (const keyring of opened) {
      for (const master of [keyring.master, keyring.previous].filter(Boolean)) follow({ ...keyring, master });
    }
    return [...found.values()];
  }

  /** Those of a store's keyring as it is now, which is in the clear. */
  mastersOf({ store }) {
    return this.mastersIn([readFileSync(partsOf(store).custody.files.keyring, "utf8")], {});
  }

  openedBy(key, name) {
    return [...(this.wrapped.get(name)?.values() ?? [])].flatMap((found) => {
      const opened = attempt(() => decrypt(key, found.wrapped, found.label));
      return opened ? [{ key: opened, name: found.name }] : [];
    });
  }

  /** The keys of bodies and segments that these master keys lead to, in hex. */
  keysUnder(masters) {
    const [seen, leaves] = [new Set(), new Set()];
    const descend = (key, name) => {
      if (seen.has(key.toString("hex"))) return;
      seen.add(key.toString("hex"));
      if (name === undefined) leaves.add(key.toString("hex"));
      else for (const below of this.openedBy(key, name)) descend(below.key, below.name);
    };
    for (const master of masters) descend(master, "master");
    return leaves;
  }

  /** All the plaintext that those keys open. */
  readUnder(masters) {
    const keys = [...this.keysUnder(masters)].map((key) => Buffer.from(key, "hex"));
    const open = ({ data, label }) => keys.map((key) => decrypt(key, data, label)).find(Boolean) ?? [];
    return [...this.sealed.values()].flatMap(open);
  }
}

/** Checks that the keyring, as it is now, leads to no key but those in use. */
export async function expectNoOtherKeys(remnants, context) {
  expect(remnants.keysUnder(await remnants.mastersOf(context))).toEqual(keysInUse(context));
}

/** The keys that a store uses now, in hex. */
export function keysInUse({ store }) {
  return store.read((reader) => {
    const { sql, slots } = partsOf(reader);
    const uses = sql.rows("SELECT slot, 'body' AS use FROM bodies UNION ALL SELECT slot, 'segment' FROM segments");
    return new Set(uses.map(({ slot, use }) => slots.open(slot, use).toString("hex")));
  });
}

export const vectorOf = (text) =>
  Array.from(Buffer.from(text).subarray(0, 24), (byte, at) => Math.sin(byte * (at + 1)));

/** Where a record can be read: its body, the term of its first word, and its vector. */
export function tracesOf(text, opened) {
  const has = (bytes) => opened.some((plain) => plain.includes(bytes));
  const vector = Buffer.from(quantise(unitVector(vectorOf(text))).buffer);
  return { body: has(text), term: has(Buffer.from(Float64Array.of(termsOf(text)[0].key).buffer)), vector: has(vector) };
}
