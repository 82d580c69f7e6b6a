// The parsers that test/verify/fuzz.test.ts does not reach. Each gets damaged copies of good input, and may refuse with
// an error of ours or give the same answer: nothing else.

import { randomBytes } from "node:crypto";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { base58 } from "@scure/base";
import { Keypair } from "@solana/web3.js";
import { expect, test } from "vitest";
import { readWallet } from "../../anchor/network/wallet.js";
import { MemsealError } from "../../base/error.js";
import { GivenPassphrase } from "../../keys/given-passphrase.js";
import { encodeKeyring, newKeyring, parseKeyring, unlockKeyring } from "../../keys/keyring.js";
import { newLegacySet } from "../../keys/legacy.js";
import { deriveKey } from "../../keys/passphrase.js";
import { parseShare } from "../../keys/share.js";
import { whole } from "../../src/audit/documents.js";
import { recoverMemory } from "../../src/custody/recover.js";
import { parseGrants } from "../../src/http/grants.js";
import { exportText } from "../../src/migrate/index.js";
import { planImport } from "../../src/migrate/plan.js";
import { Note } from "../../src/notes/note.js";
import { Segment } from "../../src/search/segment.js";
import { parsed } from "../../src/search/segment-chain.js";
import { readDocument } from "../../verify/documents/formats.js";
import { readPage } from "../../verify/documents/page.js";
import { clinic, verdictOn } from "../audit/support.js";
import { household } from "../keys/support.js";
import { renderPage } from "../support/documents.js";
import { tempDir } from "../support/files.js";
import { tempMemory } from "../support/memory.js";
import { SMALL_SEGMENTS } from "./children/talk.js";
import { allRecords, NO_HURRY, pick, scaled } from "./support.js";

const FRAGMENTS = ["", "null", "-1", "1e999", "\ufeff", "\0", ...'\n\r "\\,:=09aZ{}[]<#'];

/** Copies with one bit flipped, or with a stretch cut out and a fragment put in. */
function* damaged(original, runs) {
  const bytes = Buffer.from(original);
  for (let run = 0; run < runs * scaled(1, 20); run++) {
    const choose = (options, what) => options[pick(options.length, what, run, bytes.length)];
    const at = pick(bytes.length, "at", run);
    const flip = run % 3 === 0;
    const added = flip ? Buffer.of(bytes[at] ^ (1 << (run % 8))) : Buffer.from(choose(FRAGMENTS, "fragment"));
    const cut = flip ? 1 : choose([0, 1, 1, 2, 40, bytes.length], "cut");
    yield Buffer.concat([bytes.subarray(0, at), added, bytes.subarray(at + cut)]);
  }
}

const REFUSED = Symbol();
async function answerOf(read, bytes) {
  try {
    return await read(bytes);
  } catch (error) {
    if (error instanceof MemsealError) return REFUSED;
    throw new Error(`Crashed on ${JSON.stringify(`${bytes}`)}`, { cause: error });
  }
}

async function neverMisreads(original, runs, read) {
  const truth = await read(Buffer.from(original));
  expect(truth).not.toBe(REFUSED);
  let refusals = 0;
  for (const bytes of damaged(original, runs)) {
    const answer = await answerOf(read, bytes);
    if (answer === REFUSED) refusals++;
    else expect(answer).toEqual(truth);
  }
  expect(refusals).toBeGreaterThan(0);
}

const fuzz = (name, body) => test(name, body, NO_HURRY);

fuzz("shares", async () => {
  const { shares } = await newLegacySet(3, 2);
  await neverMisreads(shares[0], 600, (bytes) => parseShare(`${bytes}`, "it"));
});

fuzz("keyrings, in the clear and protected", async () => {
  const scrypt = { N: 2, r: 1, p: 1, salt: randomBytes(16) };
  const { legacy } = await newLegacySet(3, 2);
  for (const lock of [undefined, { scrypt, key: deriveKey("open", scrypt) }]) {
    const keyring = encodeKeyring({ ...newKeyring("ab".repeat(16), lock), legacy, revoked: ["0123456789"] });
    await neverMisreads(keyring, 400, (bytes) => unlockKeyring(parseKeyring(`${bytes}`), new GivenPassphrase("open")));
  }
});

fuzz("reports, disclosures and certificates, as JSON and as pages", async () => {
  const { memory, key, ids } = await clinic();
  const [living] = Object.values(ids).at(-1);
  const documents = [memory.governanceReport(), memory.prove(living), memory.erasureCertificate("DSR-2026-001")];
  for (const document of await Promise.all(documents)) {
    for (const file of [JSON.stringify(document), renderPage(document)]) {
      await neverMisreads(file, 15, async (bytes) => {
        if ((await verdictOn(key, bytes)).status !== "verified") return REFUSED;
        const text = Buffer.from(`${bytes}`.trim());
        return whole(readPage(text)?.document ?? readDocument(text));
      });
    }
  }
});

fuzz("both parts of a backup: a record that does not come back is reported as lost", async () => {
  const { memory, backup, folder, keysTo, bob } = await household();
  await memory.forget(bob[0]);
  await backup();
  const parts = { data: join(folder, readdirSync(folder)[0]), keys: keysTo };
  const records = await allRecords(memory);
  for (const [part, file] of Object.entries(parts)) {
    await neverMisreads(readFileSync(file), 12, async (bytes) => {
      const dir = tempDir();
      const [path, copy] = [join(dir, "memory.db"), join(dir, "part")];
      writeFileSync(copy, bytes);
      const { lost } = await recoverMemory({ path, ...parts, [part]: copy });
      const { memory: recovered } = await tempMemory({ path });
      expect((await recovered.verify()).problems).toEqual([]);
      expect(await allRecords(recovered)).toEqual(records.filter(({ id }) => !lost.includes(id)));
      await recovered.close();
      return true;
    });
  }
});

// What follows is neither signed nor hashed, so damage may change its meaning. It may not crash its reader.

fuzz("files to import", async () => {
  const { memory } = await clinic();
  for (const format of ["json", "jsonl", "csv", "markdown"]) {
    let file = "";
    for await (const text of exportText(memory, { format })) file += text;
    if (format === "markdown") file = "# People\n\n- Ana keeps bees\n  and goats\n\n```\ncode\n```\n\nBen sails.\n";
    const read = (content) => planImport({ name: `file.${format === "markdown" ? "md" : format}`, content });
    expect((await read(file)).count).toBeGreaterThan(1);
    for (const bytes of damaged(file, 40)) await answerOf(read, bytes);
  }
});

fuzz("wallets and token files", async () => {
  const path = join(tempDir(), "wallet");
  const wallet = (bytes) => writeFileSync(path, bytes) ?? readWallet(path);
  const tokens = (bytes) => parseGrants(`${bytes}`);
  const { secretKey } = Keypair.generate();
  for (const [read, file] of [
    [wallet, JSON.stringify([...secretKey])],
    [wallet, base58.encode(secretKey)],
    [tokens, JSON.stringify([{ token: "t".repeat(40), role: "agent", scope: "home" }])],
  ]) {
    expect(await answerOf(read, file)).not.toBe(REFUSED);
    for (const bytes of damaged(file, 30)) await answerOf(read, bytes);
  }
});

fuzz("Markdown notes", async () => {
  const note =
    "---\ntags: [a, b]\naliases:\n  - Other\nupdated: 2026-01-02\n---\n# Title\n[[Link#part|shown]] [x](a%20b.md) `[[no]]`\n";
  const read = (bytes) => new Note("note.md", `${bytes}`, 0).readOutline();
  expect(read(note).links).toHaveLength(2);
  for (const bytes of damaged(note, 300)) expect(read(bytes).links).toBeInstanceOf(Array);
});

fuzz("index segments", async () => {
  const { context } = await household({ segmentSizes: SMALL_SEGMENTS });
  const { store } = context;
  const segment = store.read((store) => store.terms.open(store.terms.list()[0]));
  const read = (bytes) => parsed(new Uint8Array(bytes), (whole) => Segment.read(whole));
  expect(read(segment).size).toBeGreaterThan(0);
  expect([...damaged(segment, 300)].map(read)).toContain(undefined);
});
