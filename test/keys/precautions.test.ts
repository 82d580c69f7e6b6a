// What a receipt shows and no body explains fails safe, until the owner has reviewed it.
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { commit } from "../../src/records/context.js";
import { partiesNamed } from "../../src/records/parties.js";
import { memseal } from "../support/commands.js";
import { tempDir } from "../support/files.js";
import { everythingReadable, withDatabase } from "../support/memory.js";
import { household, recovered, refusal } from "./support.js";

const BOTH = { scope: "global", held: true, slashed: true };
const recalled = async (memory, query) => (await memory.recall(query, { influenceOnly: true })).map(({ text }) => text);

/** Recovers from a backup made between `before` and `after`, and from anchors made after both. */
async function recoveredAround(after, before = async (_memory) => undefined) {
  const [home, to] = [await household(), tempDir()];
  const { memory } = home;
  const { id: payout } = await memory.remember("The payout account is 4471", { source: "portal" });
  await memory.trust.credit([payout], "good");
  const earlier = await before(memory);
  await memory.l3.anchor({ to });
  const parts = await home.backup();
  await after({ ...home, payout, earlier });
  await memory.l3.anchor({ to });
  const again = await recovered(parts);
  expect((await again.memory.verify()).problems).toEqual([]);
  return { ...again, home, parts, payout, earlier };
}

const holdAndSlash = async ({ memory }) => {
  await memory.holds.place({ subject: "alice", matter: "Case 14" });
  await memory.trust.slash({ source: "portal" });
};

describe("a hold on a subject and a slash of a source, made after the backup", () => {
  test("are in force, on them and on nobody else", async () => {
    const { memory, result } = await recoveredAround(holdAndSlash);
    expect(result.precautions).toEqual([
      { name: "alice", ...BOTH },
      { name: "portal", ...BOTH },
    ]);
    expect((await refusal(memory.forgetSubject("alice"))).code).toBe("legal_hold");
    expect(await recalled(memory, "payout account")).toEqual([]);
    expect((await memory.forgetSubject("bob")).erased).toHaveLength(2);
    expect((await memory.keys.doctor()).findings.find(({ check }) => check === "precautions").level).toBe("warning");
  });

  test("are released together, but for those that the owner has placed again", async () => {
    const { memory, result } = await recoveredAround(holdAndSlash);
    expect(await memory.keys.precautions()).toEqual(result.precautions);
    await holdAndSlash({ memory });
    await memory.keys.releasePrecautions();
    expect(await memory.keys.precautions()).toEqual([]);
    expect(await memory.holds.list()).toMatchObject([{ subject: "alice", matter: "Case 14" }]);
    expect((await memory.trust.sources()).map(({ source, slashed }) => [source, slashed])).toEqual([["portal", true]]);
    expect((await memory.verify()).problems).toEqual([]);
  });

  test("are listed and released by the command", async () => {
    const { memory, path } = await recoveredAround(holdAndSlash);
    const run = (...args) => memseal(["precautions", "--db", path, ...args]);
    expect((await run()).stdout).toContain('"alice" in "global": held and slashed');
    expect((await run("--release")).stdout).toContain("2 precautions released");
    expect(await recalled(memory, "payout account")).toEqual(["The payout account is 4471"]);
    expect(await memory.holds.list()).toEqual([]);
  });

  test("are replayed by verify, hidden from agents, and gone with their subject", async () => {
    const { memory, context, path } = await recoveredAround(holdAndSlash);
    const { keys } = memory.as({ agent: "helper" });
    for (const call of [keys.precautions, keys.releasePrecautions]) {
      expect((await refusal(call())).code).toBe("owner_only");
    }
    await memory.keys.releasePrecautions();
    await memory.forgetSubject("alice");
    expect(everythingReadable(context)).not.toContain("alice");
    const lastChange = "SELECT max(seq) FROM bodies JOIN entries USING (seq) WHERE json ->> 'type' = 'party'";
    withDatabase(path, (database) => database.exec(`DELETE FROM bodies WHERE seq = (${lastChange})`));
    expect((await memory.verify()).ok).toBe(false);
  });
});

test("a new subject or source after the backup puts nobody in doubt", async () => {
  const { result } = await recoveredAround(({ memory }) =>
    memory.remember("Rows", { subject: "dora", source: "club" }),
  );
  expect(result.precautions).toEqual([]);
});

test("a party's receipt with a random id, as release 1 wrote them, puts every party in doubt", async () => {
  const { result } = await recoveredAround(({ context }) =>
    commit(context, (context) => {
      const [{ id, name, scope }] = partiesNamed(context, "portal");
      context.store.appendSealed({ type: "party" }, id, { name, scope, action: "slash", state: { slashed: true } });
    }),
  );
  expect(result.precautions).toEqual(["alice", "bob", "portal"].map((name) => ({ name, ...BOTH })));
});

test("a record's receipt says which of the two it had", async () => {
  const { memory, result, home, payout } = await recoveredAround(async ({ memory, bob, payout }) => {
    await memory.holds.place({ id: bob[0] });
    await memory.trust.slash({ ids: [payout] });
  });
  expect(result.precautions).toEqual([
    { id: home.bob[0], ...BOTH, slashed: false },
    { id: payout, ...BOTH, held: false },
  ]);
  expect((await refusal(memory.forget(home.bob[0]))).code).toBe("legal_hold");
  expect(await recalled(memory, "payout account")).toEqual([]);
  await memory.keys.releasePrecautions();
  expect(await recalled(memory, "payout account")).toHaveLength(1);
  expect((await memory.forget(home.bob[0])).erased).toEqual([home.bob[0]]);
});

test("a release leaves a slash that the backup already had", async () => {
  const { memory } = await recoveredAround(
    ({ memory }) => memory.trust.reinstate({ source: "portal" }),
    (memory) => memory.trust.slash({ source: "portal" }),
  );
  expect(await memory.keys.releasePrecautions()).toEqual([{ name: "portal", ...BOTH, slashed: false }]);
  expect(await recalled(memory, "payout account")).toEqual([]);
});

test("a budget that was spent after the backup is not refunded", async () => {
  const { result } = await recoveredAround(({ memory, payout }) => memory.trust.spendIrreversible([payout], 9, 10));
  expect(result.precautions).toEqual([{ name: "portal", ...BOTH }]);
});

test("corrections, rejections and retractions after the backup stay, and no restore undoes them", async () => {
  const { memory, home, payout, earlier } = await recoveredAround(
    async ({ memory, bob, earlier }) => {
      await memory.correct(bob[0], "Bob plays the bassoon");
      await memory.review.reject(earlier.held);
      await memory.retractLineage("portal");
    },
    async (memory) => {
      const { id: held } = await memory.as({ agent: "helper" }).remember("From a web page", { origin: "external" });
      const { id: archived } = await memory.remember("The old account was 1200", { source: "portal" });
      await memory.refute(archived, { amount: 1 });
      return { held, archived };
    },
  );
  await memory.restore(earlier.archived);
  const ids = [home.bob[0], earlier.held, payout, earlier.archived];
  const statuses = await Promise.all(ids.map(async (id) => (await memory.get(id)).status));
  expect(statuses).toEqual(["superseded", "rejected", "invalidated", "invalidated"]);
});

test("older data with a newer key part holds and slashes what the key part shows to have changed", async () => {
  const { memory, backup, bob, away } = await household();
  const { data } = await backup(join(away, "old.keys"));
  await memory.holds.place({ subject: "alice" });
  await memory.correct(bob[0], "Bob plays the bassoon");
  const { result } = await recovered({ data, keys: (await backup()).keys, asNew: true });
  expect(result.precautions).toEqual([
    { name: "alice", ...BOTH },
    { id: bob[0], ...BOTH },
  ]);
});
