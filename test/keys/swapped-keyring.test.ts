// An open store reads its keyring again whenever the head row names another master key.
import { expect, test } from "vitest";
import { masterKeyId, newKeyring, withNewMaster } from "../../keys/keyring.js";
import { writeKeyring } from "../../keys/keyring-file.js";
import { custodyOf } from "../../src/store/parts.js";
import { tempMemory, withDatabase } from "../support/memory.js";
import { holdingsOfStore, household, refusal, tryEveryKey } from "./support.js";

test.each([
  ["a stranger's, with no passphrase", "first", ({ store }) => newKeyring(store)],
  ["a stranger's, where there was no passphrase", undefined, ({ store }) => newKeyring(store)],
  [
    "one with its own signing keys and no passphrase, as a copy from before protect-keys would give",
    "first",
    (keyring) => ({ ...withNewMaster(keyring), previous: undefined, lock: undefined }),
  ],
])("an open store seals nothing under a keyring put in the place of its own: %s", async (_, passphrase, swap) => {
  const { memory, context, path } = await household({ passphrase });
  const planted = swap(custodyOf(context.store).keyring);
  writeKeyring(`${path}.key`, planted);
  withDatabase(path, (database) =>
    database.prepare("UPDATE head SET master_key_id = ?").run(masterKeyId(planted.master)),
  );
  const outcome = memory.remember("The safe's code is zanzibarite");
  await outcome.catch(() => {});
  expect(tryEveryKey([planted.master], holdingsOfStore(path))).toBe("");
  expect(await refusal(outcome)).toMatchObject({ code: "keyring_mismatch" });
});

test("a new passphrase shuts out an earlier keyring that is put back", async () => {
  const { memory, context, path } = await household({ passphrase: "first" });
  const earlier = custodyOf(context.store).keyring;
  await memory.keys.rekey("second");
  writeKeyring(`${path}.key`, earlier);
  withDatabase(path, (database) =>
    database.prepare("UPDATE head SET master_key_id = ?").run(masterKeyId(earlier.master)),
  );
  expect(await refusal(memory.remember("The safe's code"))).toMatchObject({ code: "keys_changed" });
  expect(await refusal(tempMemory({ path, passphrase: "second" }))).toMatchObject({ code: "wrong_passphrase" });
});
