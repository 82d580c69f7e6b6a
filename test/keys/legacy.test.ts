import { readdirSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parseKeyring } from "../../keys/keyring.js";
import { newLegacySet, unlockWithShares } from "../../keys/legacy.js";
import { encodeShare, parseShare } from "../../keys/share.js";
import { combineShares } from "../../src/custody/combine.js";
import { custodyOf, partsOf } from "../../src/store/parts.js";
import { filesUnder, tempDir } from "../support/files.js";
import { everythingReadable, tempMemory } from "../support/memory.js";
import { ALICE, BOB, expectSound, household, recovered, refusal } from "./support.js";

const THREE_OF_FIVE = { shares: 5, threshold: 3 };
const ALPHABET = "QPZRY9X8GF2TVDW0S3JN54KHCE6MUA7L";

async function withShares() {
  const home = await household({ passphrase: "first" });
  const { shares } = await home.memory.keys.split(THREE_OF_FIVE);
  const combine = (given, newPassphrase = "the heir's") =>
    combineShares({ path: home.path, shares: given, newPassphrase });
  return { ...home, shares, combine };
}

test("any 3 of 5 shares open the store, also after a rekey", async () => {
  const { memory, path, shares, combine } = await withShares();
  await memory.keys.rekey("second");
  const triples = shares.flatMap((a, i) =>
    shares.slice(i + 1).flatMap((b, j) => shares.slice(i + j + 2).map((c) => [c, a, b])),
  );
  expect(triples).toHaveLength(10);
  for (const [index, given] of [...triples, shares].entries()) {
    await combine(given, `heir ${index}`);
    await expectSound((await tempMemory({ path, passphrase: `heir ${index}` })).memory, ALICE, BOB);
  }
  expect((await refusal(tempMemory({ path, passphrase: "second" }))).code).toBe("wrong_passphrase");
});

test("each fault is refused with its cause and the faulty share's name, and nothing changes", async () => {
  const { memory, path, shares: revoked, combine } = await withShares();
  await memory.keys.revoke();
  expect((await refusal(combine(revoked))).code).toBe("share_revoked");
  expect((await refusal(memory.keys.revoke())).code).toBe("no_legacy_set");
  const [a, b, c] = (await memory.keys.split(THREE_OF_FIVE)).shares;
  const keyring = readFileSync(`${path}.key`);
  const third = parseShare(c, "c");
  const faults = [
    ["share_mistyped", `${c.slice(0, -1)}${c.endsWith("Q") ? "P" : "Q"}`],
    ["share_mistyped", c.slice(0, -2)],
    ["share_repeated", a.toLowerCase()],
    ["share_of_another_set", (await newLegacySet(5, 3)).shares[2]],
    ["share_revoked", revoked[2]],
    ["share_altered", encodeShare({ ...third, point: third.point.map((byte, at) => (at === 5 ? byte ^ 1 : byte)) })],
    ["share_ambiguous", `${c}\n${b}`],
    ["not_a_share", "Dear heir"],
  ];
  for (const [code, text] of faults) {
    const error = await refusal(combine([a, { name: "faulty.txt", text }, b], () => expect.unreachable()));
    expect([error.code, error.message.startsWith("faulty.txt ")]).toEqual([code, true]);
    expect(error.message).not.toContain(text.slice(-20));
  }
  expect(await refusal(combine([a, b]))).toMatchObject({
    code: "too_few_shares",
    message: expect.stringMatching(/2 given.*needs 3/),
  });
  expect(readFileSync(`${path}.key`)).toEqual(keyring);
});

test("a share retyped in any case, with spaces, dashes or line breaks, is the same share", async () => {
  const [share] = (await newLegacySet(2, 2)).shares;
  const characters = [...share.replaceAll("-", "")];
  const slip = fc.tuple(fc.boolean(), fc.constantFrom("", "", "", " ", "\n", "\r\n", "\t", "\u00a0", "–", "\u200b"));
  const slips = fc.array(slip, { minLength: characters.length, maxLength: characters.length });
  fc.assert(
    fc.property(slips, (all) => {
      const retyped = all
        .map(([lower, gap], at) => (lower ? characters[at].toLowerCase() : characters[at]) + gap)
        .join("");
      expect(encodeShare(parseShare(`\ufeff${retyped}`, "it"))).toBe(share);
    }),
    { seed: 3 },
  );
  expect(
    encodeShare(parseShare(share.replaceAll("0", "O").replaceAll("L", "I").replace("MEMSEAI", "MEMSEAL"), "it")),
  ).toBe(share);
});

test("every single mistyped character is caught", async () => {
  const [share] = (await newLegacySet(2, 2)).shares;
  for (let at = "MEMSEAL1".length; at < share.length; at++) {
    for (const wrong of [...ALPHABET].filter((character) => character !== share[at])) {
      expect(() => parseShare(share.slice(0, at) + wrong + share.slice(at + 1), "it")).toThrow(/mistyped/);
    }
  }
});

test("a new split ends the set before it, whose shares then open no present key", async () => {
  const { memory, context, path, shares, combine } = await withShares();
  const earlier = parseKeyring(readFileSync(`${path}.key`, "utf8"));
  expect((await memory.keys.split({ shares: 2, threshold: 2 })).revoked).toBe(parseShare(shares[0], "it").set);
  expect((await refusal(combine(shares))).code).toBe("share_revoked");
  expect((await unlockWithShares(earlier, shares)).master).not.toEqual(custodyOf(context.store).keyring.master);
});

test("a keyring whose recipient was swapped or removed does not open", async () => {
  const { path } = await withShares();
  const keyring = JSON.parse(readFileSync(`${path}.key`, "utf8"));
  const { recipient } = (await newLegacySet(2, 2)).legacy;
  for (const legacy of [{ ...keyring.legacy, recipient }, undefined]) {
    writeFileSync(`${path}.key`, JSON.stringify({ ...keyring, legacy }));
    expect((await refusal(tempMemory({ path, passphrase: "first" }))).code).toBe("keyring_damaged");
  }
});

test("shares are stored nowhere, and open only a backup made after the split", async () => {
  const { memory, context, backup, dir, away } = await household({ passphrase: "first" });
  const before = await backup(join(away, "before.keys"));
  const { shares, backupDue } = await memory.keys.split(THREE_OF_FIVE);
  const after = await backup();
  expect(backupDue).toBe(true);
  expect((await refusal(recovered({ ...before, shares, newPassphrase: "mine" }))).code).toBe("no_legacy_set");
  await expectSound((await recovered({ ...after, shares: shares.slice(2), newPassphrase: "mine" })).memory, ALICE, BOB);
  const stored = Buffer.concat([
    Buffer.from(everythingReadable(context)),
    ...filesUnder(dir).values(),
    ...filesUnder(away).values(),
  ]);
  for (const share of shares) {
    expect(stored.includes(share) || stored.includes(parseShare(share, "it").point)).toBe(false);
  }
});

test("bad numbers, and sheets that cannot be written, leave the set as it was", async () => {
  const { memory, path, shares, combine } = await withShares();
  for (const asked of [
    { shares: 2, threshold: 3 },
    { shares: 5, threshold: 1 },
    { shares: 256, threshold: 2 },
    { shares: 2.5, threshold: 2 },
  ]) {
    expect((await refusal(memory.keys.split(asked))).kind).toBe("input");
  }
  await refusal(memory.keys.split({ ...THREE_OF_FIVE, out: `${path}.key` }));
  expect(await combine(shares.slice(0, 3))).toMatchObject({ protected: true });
});

test("each sheet holds its own share and no other", async () => {
  const { memory } = await household();
  const out = join(tempDir(), "sheets");
  const { shares, sheets } = await memory.keys.split({ ...THREE_OF_FIVE, out, dataAt: "The blue disk" });
  expect(readdirSync(out)).toHaveLength(5);
  for (const [index, sheet] of sheets.entries()) {
    const text = readFileSync(sheet, "utf8");
    expect(shares.filter((share) => text.includes(share))).toEqual([shares[index]]);
    expect(encodeShare(parseShare(text, sheet))).toBe(shares[index]);
    expect(text).toContain(memory.verifierKey);
    expect(text).toContain("The blue disk");
  }
});

test("shares take effect only once they have been delivered", async () => {
  const { memory, path } = await household();
  const first = await memory.keys.split(THREE_OF_FIVE);
  const out = join(tempDir(), "sheets");
  async function deliver({ shares, sheets }) {
    expect([shares.length, sheets.length]).toEqual([5, 5]);
    // This is what a kill would leave.
    expect((await memory.keys.status()).legacy.set).toBe(first.set);
    throw new Error("The printer is jammed.");
  }
  await expect(memory.keys.split({ ...THREE_OF_FIVE, out, deliver })).rejects.toThrow("jammed");
  expect(readdirSync(out)).toEqual([]);
  await combineShares({ path, shares: first.shares, newPassphrase: "the heir's" });
});

test("a split that fails after the keyring has changed still returns the shares that work", async () => {
  const { memory, context, path } = await household();
  await memory.keys.split(THREE_OF_FIVE);
  // One in the file would be refused before the split began.
  const run = (sql) => partsOf(context.store).sql.database.exec(sql);
  run("CREATE TEMP TRIGGER failing BEFORE UPDATE ON slots BEGIN SELECT RAISE(ABORT, 'no room'); END");
  const { shares, purged } = await memory.keys.split(THREE_OF_FIVE);
  expect(purged).toBe(false);
  run("DROP TRIGGER failing");
  await combineShares({ path, shares, newPassphrase: "the heir's" });
});

test("a sheet says how to install memseal, and where the anchors are", async () => {
  const { memory } = await household();
  const [out, to] = [join(tempDir(), "sheets"), realpathSync(tempDir())];
  await memory.l3.anchor({ to });
  const [sheet] = (await memory.keys.split({ ...THREE_OF_FIVE, out })).sheets;
  expect(readFileSync(sheet, "utf8")).toMatch(/\(PROGRAM\): +_{20}.*npm install .* PROGRAM/s);
  expect(readFileSync(sheet, "utf8")).toContain(`--from "${to}"`);
});

test("a recovery that brings back revoked shares names them, and the way to end them", async () => {
  const { memory, backup, shares } = await withShares();
  const parts = await backup();
  const { revoked } = await memory.keys.revoke();
  const again = await recovered({ ...parts, passphrase: "first", acceptOlder: true });
  expect(again.result.warnings).toContainEqual(expect.stringMatching(`set ${revoked} open this store.*legacy revoke`));
  await again.memory.keys.revoke();
  const combining = combineShares({ path: again.path, shares, newPassphrase: "a thief's" });
  expect((await refusal(combining)).code).toBe("share_revoked");
});
