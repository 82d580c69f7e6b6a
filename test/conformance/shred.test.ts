// The commands against a real Vault and the stand-in for KMS. test/cli/shred.test.ts has what is the same for every provider.
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { expectSnapshotShut, forgetAfterSnapshot, userWith } from "../shutting/by-command.js";
import { startKms, startVault } from "../support/key-servers.js";

const PROVIDERS = [
  { name: "Vault", start: startVault, denial: { status: 403, body: { errors: ["permission denied"] } } },
  {
    name: "AWS KMS",
    start: startKms,
    denial: { status: 400, body: { __type: "AccessDeniedException", message: "Not authorized" } },
    deletionDays: 7,
  },
];

describe.each(PROVIDERS)("under $name", ({ start, denial, deletionDays }) => {
  let server;
  beforeAll(async () => {
    server = await start();
  });
  afterAll(() => server?.stop());
  const newUser = () => userWith({ ...server.env, MEMSEAL_KEY_PROVIDER: server.uri });

  test("a snapshot opens for its days after an erasure, and then `shred` shuts it", async () => {
    const user = newUser();
    await forgetAfterSnapshot(user);
    server.passDays(8);
    if (deletionDays) {
      expect(await user.does("shred")).toMatch(/No epoch was destroyed.* is due to be deleted at .* not purged yet/s);
      server.passDays(deletionDays + 1);
    }
    expect(await user.does("shred")).toMatch(/Destroyed 1 epoch\..*Every erasure so far is purged/s);
    await expectSnapshotShut(user);
  });

  test("a provider that is down or refuses gives one line, and a backup is recovered once it is back", async () => {
    const user = newUser();
    await user.does(["remember", "Bob plays the oboe"]);
    await user.does("backup safe --keys-to part.keys --yes");
    server.intercept(() => "reset");
    expect(await user.isRefused("list", 3)).toContain("The key provider cannot be used now");
    // The store opens, and no epoch can be made.
    const isUnwrap = ({ url, headers }) => /decrypt/i.test(url + headers["x-amz-target"]);
    server.intercept((request, pass) => (isUnwrap(request) ? pass() : denial));
    expect(await user.isRefused("shred --keep-days 0")).toContain("The key provider refused");
    server.intercept();
    expect(await user.does("--db new/memory.db recover safe --keys part.keys")).toContain("Recovered 1 record");
    expect(await user.does("list")).toContain("Bob plays the oboe");
  });

  test("a store moves to it and on to a folder, and its epoch there is then destroyed", async () => {
    const user = userWith(server.env);
    await user.does(["remember", "Bob plays the oboe"]);
    await user.does(`rekey --new-key-provider ${server.uri}`);
    user.copy("snapshot.db");
    await user.does(`rekey --key-provider ${server.uri} --new-key-provider file:keys`);
    const shred = `shred --key-provider file:keys --former-provider ${server.uri} --keep-days 0`;
    if (deletionDays) {
      await user.does(shred);
      server.passDays(deletionDays + 1);
    }
    expect(await user.does(shred)).not.toContain("still open");
    expect(await user.isRefused(`--db snapshot.db list --key-provider ${server.uri}`)).toContain("has shut");
    expect(await user.does("list --key-provider file:keys")).toContain("Bob plays the oboe");
  });
});
