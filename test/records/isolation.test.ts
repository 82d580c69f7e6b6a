import { expect, test } from "vitest";
import { importFile, undoImport } from "../../src/migrate/index.js";
import { commit } from "../../src/records/context.js";
import { draftOf } from "../../src/records/write/draft.js";
import { writeRecord } from "../../src/records/write/write.js";
import { workflows } from "../../src/workflows/index.js";
import { everythingReadable, tempMemory } from "../support/memory.js";

const [BAIT, OTHER] = ["a".repeat(32), "b".repeat(32)];
const fileOf = (...rows) => ({
  content: rows.map((row) => JSON.stringify({ format: "memseal-export/1", scope: "a", ...row })).join("\n"),
});

test.each([
  ["another scope's record", (memory) => memory.remember("zqsecret", { scope: "b" })],
  ["a private record", (memory) => memory.as({ agent: "bot" }).remember("zqsecret", { scope: "a", private: true })],
  [
    "a forgotten version of another scope's record",
    async (memory) => {
      const old = await memory.remember("An old one", { scope: "b" });
      await memory.correct(old.id, "zqsecret");
      await memory.forget(old.id, { withVersions: false });
      return old;
    },
  ],
])("a stored link to %s carries no text and no erasure, even for the whole store's owner", async (_, hide) => {
  const { memory, context } = await tempMemory();
  const plant = async (text, state, derivedFrom = []) =>
    (
      await commit(context, (context) =>
        writeRecord(context, { ...draftOf(context, { text, scope: "a" }), derivedFrom, state }),
      )
    ).id;
  const bait = await plant("bait", { status: "superseded", superseded_by: (await hide(memory)).id });
  const middle = await plant("middle", {}, [bait]);
  await plant("bait", { status: "invalidated", invalidated_by: middle }, [middle]);

  expect((await memory.rederive()).rederived).toEqual([]);
  expect((await memory.timeline(bait)).map(({ id }) => id)).toEqual([bait]);
  expect((await memory.forget(bait, { withDerived: true })).erased).toHaveLength(3);
  expect(everythingReadable(context)).toContain("zqsecret");
});

test("an import makes no link to what its writer may not see, and no version across scopes", async () => {
  const { memory } = await tempMemory();
  const { id } = await memory.remember("A secret", { scope: "b" });
  const links = { superseded_by: id, invalidated_by: id, supersedes: id, corrects: id };
  await importFile(
    memory.as({ scope: "a" }),
    fileOf({ id: BAIT, text: "One", status: "superseded", ...links, derived_from: [id] }),
  );
  expect(JSON.stringify(await memory.get(BAIT))).not.toContain(id);
  await importFile(memory, fileOf({ id: OTHER, text: "Two", status: "active", supersedes: id, corrects: id }));
  expect(await memory.timeline(id)).toMatchObject([{ id, status: "active" }]);
});

test("the owner of a scope leaves what another derived, says so, and the whole store's owner can finish", async () => {
  const { memory, context } = await tempMemory();
  const own = await memory.remember("Has zqasthma", { scope: "a", subject: "zqann" });
  const foreign = await memory.remember("One has zqasthma", { scope: "b", derivedFrom: [own.id] });
  const tenant = memory.as({ scope: "a" });
  const left = { erased: [own.id], derived: [], parties: 0, leftElsewhere: true };
  expect(await tenant.forget(own.id, { withDerived: true, dryRun: true })).toMatchObject(left);
  expect(await tenant.forgetSubject("zqann")).toMatchObject(left);
  expect(await tenant.forgetSubject("zqann")).toMatchObject({ matched: false, leftElsewhere: true });
  expect((await memory.verify()).problems).toEqual([]);

  const finished = await memory.forgetSubject("zqann");
  expect(finished).toMatchObject({ erased: [foreign.id], parties: 1 });
  expect(finished).not.toHaveProperty("leftElsewhere");
  expect(everythingReadable(context)).not.toContain("zqa");
});

test("an import that another scope builds on stays, and the refusal names nothing of that scope", async () => {
  const { memory } = await tempMemory();
  const [tenant, file] = [memory.as({ scope: "a" }), fileOf({ id: BAIT, text: "One", status: "active" })];
  await importFile(tenant, file);
  await memory.remember("Built on it", { scope: "b", derivedFrom: [BAIT] });
  await expect(undoImport(tenant, file, { dryRun: true })).rejects.toMatchObject({
    code: "import_built_on",
    message: expect.not.stringMatching(/[0-9a-f]{32}/),
  });
});

test("an agent's erasure takes the owner's notes on a record, without naming them", async () => {
  const { memory } = await tempMemory();
  const agent = memory.as({ agent: "bot", mayForget: true });
  const { id } = await agent.remember("The build takes five minutes");
  const note = await memory.trust.ratify(id, "audit", "carol");
  expect((await agent.forget(id)).erased).toEqual([id]);
  expect(await memory.get(note.id)).toBeUndefined();
});

test("a collection is closed to agents until the owner opens it, and an agent cannot open it for itself", async () => {
  const { memory } = await tempMemory();
  const job = await workflows(memory).jobs.enqueue("audit");
  const { id } = await memory.remember("A draft", { collection: "drafts" });
  const agent = memory.as({ agent: "bot" });
  expect([await agent.get(job.id), await agent.get(id)]).toEqual([undefined, undefined]);
  await expect(agent.refute(job.id, { amount: 1 })).rejects.toMatchObject({ code: "record_not_found" });
  const drafts = { collection: "drafts" };
  for (const call of [agent.list(drafts), agent.recall("draft", drafts), agent.remember("Mine", drafts)]) {
    await expect(call).rejects.toMatchObject({ code: "owner_only", message: expect.stringContaining("collections") });
  }
  expect(() => agent.as({ collections: ["drafts"] })).toThrow(/cannot leave/);

  const trusted = memory.as({ agent: "bot", collections: ["drafts"] }).as({ scope: "global" });
  expect(await trusted.recall("draft", drafts)).toMatchObject([{ id }]);
  expect(await trusted.get(job.id)).toBeUndefined();
});

test("an agent cannot tell from its own records what others have asked for", async () => {
  const { memory } = await tempMemory();
  const agent = memory.as({ agent: "scout" });
  const { id } = await agent.remember("A note on divorce");
  const before = await agent.get(id);
  expect(await memory.recall("divorce")).toHaveLength(1);
  expect(await agent.get(id)).toEqual(before);
  expect(await memory.get(id)).toHaveProperty("lastSeenAt");
});
