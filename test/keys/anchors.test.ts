import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { tempDir } from "../support/files.js";
import { localnet } from "../support/localnet.js";
import { everythingReadable } from "../support/memory.js";
import { ALICE, BOB, expectSound, household, recovered, refusal } from "./support.js";

const passphrase = "correct horse";

async function anchored() {
  const home = await household({ passphrase });
  const from = tempDir();
  return { ...home, from, anchor: (publish) => home.memory.l3.anchor({ to: from, publish }) };
}

test("with the database gone, a network's anchors and a key part give back every published record but the forgotten", async () => {
  const { rpc, upload, gateway, wallet } = await localnet();
  const { memory, backup, dir, folder } = await household({ passphrase });
  const anchor = (on = memory) =>
    on.l3.anchor({ network: "localnet", rpc, upload, gateway, wallet, publish: "ciphertext" });
  await anchor();
  await memory.forgetSubject("alice");
  const { keys } = await backup();
  await anchor();
  const checkpoint = await memory.checkpoint();
  await memory.close();
  for (const gone of [dir, folder]) rmSync(gone, { recursive: true });

  const again = await recovered({ keys, passphrase, anchors: { network: "localnet", rpc, gateway } });
  await expectSound(again.memory, BOB);
  expect(everythingReadable(again.context)).not.toMatch(/alice|quince/i);
  expect(await again.memory.checkpoint()).toBe(checkpoint);
  await again.memory.remember("The same log goes on");
  await anchor(again.memory);
  expect((await again.memory.l3.status()).map(({ state }) => state)).toEqual(["anchored", "anchored", "anchored"]);
});

test("a folder of anchors stands in for the data part, and a newer key part keeps the forgotten out", async () => {
  const { memory, backup, from, anchor, alice } = await anchored();
  await anchor("ciphertext");
  await memory.forgetSubject("alice");
  const parts = { data: from, keys: (await backup()).keys, passphrase };
  expect((await refusal(recovered(parts))).code).toBe("needs_as_new");
  const again = await recovered({ ...parts, asNew: true });
  expect(again.result).toMatchObject({ forgotten: alice, lost: [] });
  await expectSound(again.memory, BOB);
});

test("later anchors bring a backup up to date: tombstones take effect, and records with no slot are lost", async () => {
  const { memory, backup, from, anchor } = await anchored();
  const parts = { ...(await backup()), passphrase };
  await memory.forgetSubject("alice");
  const { id } = await memory.remember("Dora rows");
  await anchor("receipts");

  const behind = await recovered({ ...parts, acceptOlder: true });
  await expectSound(behind.memory, ALICE, BOB);
  await expect(behind.memory.l3.anchor({ to: from })).rejects.toMatchObject({ kind: "refused" });

  const again = await recovered({ ...parts, anchors: { from } });
  expect(again.result).toMatchObject({ lost: [id], fromAnchors: 5, verifierKey: memory.verifierKey });
  await expectSound(again.memory, BOB);
  expect(everythingReadable(again.context)).not.toMatch(/alice|quince/i);
  expect((await again.memory.verify({ since: await memory.checkpoint() })).ok).toBe(true);
  await again.memory.l3.anchor({ to: from });
  expect(readdirSync(from).filter((name) => name.endsWith(".json"))).toHaveLength(2);
});

test("a backup that cannot catch up with its newest anchor needs a new log", async () => {
  const { memory, backup, from, anchor } = await anchored();
  const parts = { ...(await backup()), passphrase, anchors: { from } };
  await memory.remember("Known to the anchor by its hash alone");
  await anchor("checkpoint");
  expect((await refusal(recovered(parts))).message).toMatch(/newest anchor signs 9 entries and only 8/);
  await expectSound((await recovered({ ...parts, asNew: true, acceptOlder: true })).memory, ALICE, BOB);
});

test("a record whose ciphertext was withheld is lost", async () => {
  const { memory, backup, from, anchor } = await anchored();
  const held = await memory.as({ agent: "helper" }).remember("From a web page", { origin: "external" });
  const { keys } = await backup();
  await anchor("ciphertext");
  const again = await recovered({ keys, passphrase, anchors: { from } });
  expect(again.result.lost).toEqual([held.id]);
  await expectSound(again.memory, ALICE, BOB);
});

test("anchors with no ciphertext, of a fork, or with a bundle missing are refused", async () => {
  const { memory, backup, from, anchor } = await anchored();
  const parts = { ...(await backup()), passphrase };
  const branch = await recovered(parts);
  await anchor("receipts");
  expect((await refusal(recovered({ ...parts, data: undefined, anchors: { from } }))).code).toBe("no_ciphertext");

  const [first] = readdirSync(from).filter((name) => name.endsWith(".json"));
  await memory.remember("On the trunk");
  await anchor("receipts");
  const away = tempDir();
  const forked = await branch.memory.keys.backup(join(away, "data"), { keysTo: join(away, "keys") });
  expect((await refusal(recovered({ ...forked, passphrase, anchors: { from } }))).code).toBe("parts_mismatch");

  rmSync(join(from, first));
  expect((await refusal(recovered({ ...parts, anchors: { from } }))).kind).toBe("unchecked");
});
