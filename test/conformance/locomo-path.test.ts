// The main path on real conversations, through the commands alone.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startLocalnet } from "../../anchor/localnet/index.js";
import { decrypt, hashKey } from "../../keys/seal.js";
import { custodyOf, partsOf } from "../../src/store/parts.js";
import { keysOf } from "../store/support.js";
import { l3Verify, memseal } from "../support/commands.js";
import { filesUnder, sharedJson, tempDir } from "../support/files.js";
import { tempMemory } from "../support/memory.js";

const turns = sharedJson("data/locomo5.json").flatMap(({ sample_id: scope, conversation }) =>
  Object.entries(conversation)
    .filter(([name]) => /^session_\d+$/.test(name))
    .flatMap(([session, said]) =>
      said.map(({ speaker, text, dia_id }) => ({ text, scope, session, subject: speaker, meta: { dia_id } })),
    ),
);

test("import, recall, anchor, forget one John, anchor again, verify and report", async () => {
  const dir = tempDir();
  const [path, folder, file, reportFile] = ["store/m.db", "anchors", "turns.jsonl", "report.json"].map((name) =>
    join(dir, name),
  );
  const localnet = await startLocalnet();
  onTestFinished(() => localnet.close());
  const env = { MEMSEAL_DB: path };
  const run = async (...args) => {
    const result = await memseal([...args, "--json"], { env });
    expect(result.status, result.stderr).toBe(0);
    return result.json();
  };
  const network = ["--network", "localnet", "--rpc", localnet.rpc, "--gateway", localnet.gateway];
  const anchor = async () => {
    await run("l3", "--publish", "ciphertext", "--to", folder);
    await run("l3", "--publish", "ciphertext", ...network, "--upload", localnet.upload, "--wallet", localnet.wallet);
  };

  writeFileSync(file, turns.map((turn) => JSON.stringify(turn)).join("\n"));
  expect(await run("import", file)).toMatchObject({ records: 2960, imported: 2960 });
  const [best] = await run("recall", "When did Caroline go to the LGBTQ support group?", "--scope", "conv-26");
  expect(best.meta.dia_id).toBe("D1:3");
  env.MEMSEAL_NEW_PASSPHRASE = "a passphrase for the test";
  await run("protect-keys");
  env.MEMSEAL_PASSPHRASE = env.MEMSEAL_NEW_PASSPHRASE;
  await anchor();

  const johns = (await run("list", "--subject", "John", "--limit", "5000")).records;
  const [scope, ...otherScopes] = new Set(johns.map((record) => record.scope));
  expect(otherScopes).toHaveLength(2);
  expect((await memseal(["forget", "--subject", "John", "--yes"], { env })).stderr).toContain("3 scopes");
  const { erased, purged } = await run(
    "forget",
    "--subject",
    "John",
    "--scope",
    scope,
    "--request-id",
    "DSR-1",
    "--yes",
  );
  expect([erased, purged]).toEqual([johns.filter((record) => record.scope === scope).map(({ id }) => id), true]);
  expect((await run("list", "--subject", "John", "--limit", "5000")).records).toEqual(
    johns.filter((record) => record.scope !== scope),
  );
  await anchor();

  const key = await run("identity");
  const { entries } = await run("verify");
  await run("governance_report", "--out", reportFile);
  expect(JSON.parse(readFileSync(reportFile, "utf8")).proven).toMatchObject({ requests: 1, records: erased.length });
  for (const place of [["--from", folder], network]) {
    const verdict = (await l3Verify([key, ...place, "--file", reportFile, "--json"])).json();
    expect(verdict).toMatchObject({ status: "verified", checked: { entries, tombstones: erased.length + 1 } });
  }

  const bundles = [...filesUnder(folder)]
    .filter(([name]) => name.endsWith(".json"))
    .map(([, bytes]) => JSON.parse(bytes));
  const published = new Map(
    bundles.flatMap(({ records }) => records).map(({ id, data }) => [id, Buffer.from(data, "base64")]),
  );
  const { context } = await tempMemory({ path, passphrase: env.MEMSEAL_PASSPHRASE });
  const keys = [...keysOf(context).map((slot) => slot.key), custodyOf(context.store).keyring.master];
  const opens = (id) => keys.some((candidate) => decrypt(candidate, published.get(id), id));
  expect([opens(johns.at(-1).id), erased.filter(opens)]).toEqual([true, []]);
  const left = new Set(keys.map(hashKey));
  expect(
    erased.filter((id) =>
      left.has(partsOf(context.store).log.entry(partsOf(context.store).catalog.seqOf(id)).seal.key),
    ),
  ).toEqual([]);
  const stored = [...filesUnder(dir)].filter(([name]) => name !== file).map(([, bytes]) => bytes.toString("latin1"));
  expect(stored.join("")).not.toMatch(/Caroline|LGBTQ|support group|"John"/);
});
