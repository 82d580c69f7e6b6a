// For each operation, door and role: two stores that differ only in what the caller may not see give the same answers,
// and that hidden part is the same afterwards. It walks the table, so a new operation is covered as soon as it is listed.

import { copyFileSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { OPERATIONS } from "../../src/doors/table.js";
import { parseWire, wireSchema } from "../../src/doors/wire.js";
import { apiRoutes } from "../../src/http/api.js";
import { callerOf, mayCall } from "../../src/http/grants.js";
import { memoryToolbox } from "../../src/mcp/memory-tools.js";
import { callTool } from "../../src/mcp/tool.js";
import { facadeOver } from "../../src/memory/memory.js";
import { openContext } from "../../src/memory/open.js";
import { load } from "../../src/records/load.js";
import { partyById } from "../../src/records/parties.js";
import { partsOf } from "../../src/store/parts.js";
import { AGENT, inputsFor, SCOPE } from "../doors/samples.js";
import { idSource, KINDS, tell } from "./twin-stores.js";

const ids = vi.hoisted(() => ({ source: undefined }));
vi.mock("../../keys/random.js", async (original) => ({
  ...(await original<object>()),
  randomId: () => ids.source.next(),
}));
ids.source = idSource;

const ROLES = {
  "the owner of a scope": { grant: { role: "owner", scope: SCOPE }, unseen: ["elsewhere"] },
  "an auditor of a scope": { grant: { role: "auditor", scope: SCOPE }, unseen: ["elsewhere"] },
  "an agent": { grant: { role: "agent", agent: AGENT, scope: SCOPE }, unseen: KINDS },
  "an agent of all scopes": {
    grant: { role: "agent", agent: AGENT, allScopes: true },
    unseen: ["held", "rejected", "private", "owners"],
  },
};

const VALUES = {
  decision: ["sample", "another"],
  subject: ["cache", "dana", "ann"],
  source: ["sample", "ann", "wiki"],
  collection: ["job", "payroll", "episode"],
  where: [{ subject: "cache" }, { text: { $contains: "hook" } }],
};

/** Answers that an erasure refuses to guess. */
const CHOICES = { with_derived: true, with_versions: true, with_sourced: true };

/** Ids lie inside an import's text, where no schema shows them. */
function importsNaming(victims) {
  const file = (...rows) => ({ content: rows.map((row) => JSON.stringify(row)).join("\n") });
  return victims.flatMap((victim) => {
    const fresh = (name) => `${victim.slice(0, 24)}${Buffer.from(name.slice(-4)).toString("hex")}`;
    const own = (name, fields) => ({
      format: "memseal-export/1",
      scope: SCOPE,
      id: fresh(name),
      text: name,
      status: "active",
      ...fields,
    });
    return [
      file({ text: "An imported child", derived_from: [victim] }),
      file(own("kid1", { derived_from: [victim] }), own("kid2", { supersedes: victim, corrects: victim })),
      file(
        own("bait", { status: "superseded", superseded_by: victim }),
        own("link", { derived_from: [fresh("bait")] }),
        own("last", { text: "bait", status: "invalidated", invalidated_by: victim, derived_from: [fresh("link")] }),
      ),
      // Last, because the twin then has that id. Which ids are taken is no secret: receipts publish them.
      file(own("same", { id: victim }), own("next", { supersedes: victim, derived_from: [victim] })),
    ];
  });
}

/** Where an id counts only beside other fields, or lies in a field of no fixed shape. */
function wholeInputs() {
  const { victims, files } = story;
  const filters = victims.flatMap((id) => [{ id }, { derived_from: id }]);
  return {
    import: importsNaming(victims),
    undo_import: files,
    recall: filters.map((where) => ({ query: "cache", where })),
    forget_where: filters.map((where) => ({ where, with_derived: true, with_versions: true })),
    skill: victims.map((id) => ({ action: "propose", name: "new", steps: ["One"], evidence: [id] })),
    profile: victims.map((id) => ({ subject: "cache", field: "region", value: "Oslo", evidence: [id] })),
  };
}

function samplesFor(name, schema) {
  const choices = Object.entries(CHOICES).filter(([field]) => field in schema.properties);
  const inputs = inputsFor(name, schema, story.asked, VALUES).map((input) => ({
    ...Object.fromEntries(choices),
    ...input,
  }));
  // Each is first tried as a dry run, while all that it could name is still there.
  const dryRuns = "dry_run" in schema.properties ? inputs.map((input) => ({ ...input, dry_run: true })) : [];
  return [...(wholeInputs()[name] ?? []), ...dryRuns, ...inputs];
}

const folder = mkdtempSync(join(tmpdir(), "memseal-"));
const stores = new Map();
let story;

async function open(name) {
  const path = join(folder, `${name}.db`);
  // No pin, since `asTold` puts the older copy back.
  const context = await openContext({ path, keyring: `${path}.key`, pin: false, clock: () => Date.UTC(2026, 0, 1) });
  const memory = facadeOver(context);
  return { path, context, memory, size: partsOf(context.store).catalog.size };
}

const copy = (from, to) => {
  for (const ending of ["", ".key"]) copyFileSync(from + ending, to + ending);
};

async function make(name, unseen) {
  idSource.begin("genesis");
  const { path, context, memory } = await open(name);
  const told = await tell(memory, context, unseen);
  await memory.close();
  copy(path, `${path}.told`);
  stores.set(name, await open(name));
  return told;
}

/** The store as the story left it. */
async function asTold(name) {
  const { path, context, memory, size } = stores.get(name);
  if (partsOf(context.store).catalog.size !== size) {
    await memory.close();
    copy(`${path}.told`, path);
    stores.set(name, await open(name));
  }
  const store = stores.get(name);
  // What an earlier test recalled is no part of the story.
  store.context.lastSeen.clear();
  for (const { grant } of Object.values(ROLES)) store.context.lastRecall.of(callerOf(grant)).ids = [];
  return store;
}

beforeAll(async () => {
  story = await make("full", []);
  for (const [role, { unseen }] of Object.entries(ROLES)) await make(role, unseen);
});
afterAll(async () => {
  for (const { memory } of stores.values()) await memory.close();
  rmSync(folder, { recursive: true });
});

/** Each door that a role can come through, with the schema that it shows and a way to call the operation. */
function doorsTo(operation, memory, grant) {
  const schema = wireSchema(operation.input);
  const token = "t".repeat(16);
  const routes = apiRoutes(memory, [{ ...grant, token }]);
  async function http(input) {
    const init = { method: "POST", headers: { authorization: `Bearer ${token}` }, body: JSON.stringify(input) };
    const response = await routes.request(`/v1/${operation.name}`, init);
    return { ok: response.ok, text: await response.text() };
  }
  async function library(input) {
    try {
      const facade = memory.as({ ...callerOf(grant), mayForget: true });
      return { ok: true, text: JSON.stringify(await operation.run(facade, parseWire(operation.input, input))) };
    } catch (error) {
      return { ok: false, text: `${error.code}: ${error.message}` };
    }
  }
  const doors = [{ name: "HTTP", schema, call: http, stride: 1 }];
  // The library runs the same handler, so a share of the inputs will do where HTTP has had them all.
  const stride = mayCall(grant.role, operation) ? 4 : 1;
  if (grant.role !== "auditor") doors.push({ name: "the library", schema, call: library, stride });
  const offer = operation.tool;
  if (grant.role !== "agent" || !offer) return doors;

  const binding = { agent: AGENT, ...callerOf(grant), sets: ["all"], allowDestructive: true };
  const { tools } = memoryToolbox(async () => memory, binding);
  const tool = tools.find(({ name }) => name === (offer.name ?? `memory_${operation.name}`));
  async function mcp(input) {
    const { isError, content } = await callTool(tool, input);
    return { ok: !isError, text: JSON.stringify(content).replace(/(carry|MEMORY) [0-9a-f]{32}/g, "$1") };
  }
  return [...doors, { name: "MCP", schema: wireSchema(tool.input), call: mcp, stride: 1 }];
}

/**
 * Without what the manual says is no secret: a record's place in the log, and the store's own key. Salts differ too, and
 * an erasure's id, which is a MAC under each store's own secret.
 */
const comparable = ({ text }, memory) =>
  text
    .replaceAll(memory.verifierKey, "")
    .replace(/(\\?"erasure\\?":\\?")[0-9a-f]{32}/g, "$1")
    .replace(/(\\?"(?:seq|size|leaf|(?:in|out)put_?[dD]igest)\\?":|\\?"next\\?":(?=\\?"\d{1,15}\\?"))[^,}]+/g, "$1");

/** What rests on a visible record falls with it, or the owner would go on believing it. Nothing else of it changes. */
const withoutFall = ({ status, valid_to, invalidated_by, slashed_by, ...state }) => state;

function hiddenPart({ store }, unseen) {
  return store.read((store) =>
    unseen
      .flatMap((kind) => story.made[kind])
      .map((id) => {
        const record = load(store, partsOf(store).catalog.seqOf(id) ?? -1);
        const state = record && story.resting.includes(id) ? withoutFall(record.state) : record?.state;
        return record ? { id, text: record.body.text, state } : partyById(store, id);
      })
      .filter(Boolean),
  );
}

/** A reply goes with any record that its decision used, whoever erases that, since its digests could confirm a guess. */
function whatMustStay({ store }, before) {
  const { id, used } = story.hiddenReply;
  const isUsedGone = store.read(({ catalog }) => catalog.status(catalog.seqOf(used)) === "forgotten");
  return before.filter((part) => !isUsedGone || part.id !== id);
}

/** What a caller would do with the links that it has just imported. */
async function followLinks(memory, grant) {
  const caller = memory.as(callerOf(grant));
  const { rederived } = await caller.rederive();
  const { records } = await caller.list({ limit: 1000 });
  const imported = records.filter(({ text }) => /^(bait|same|next|kid.)$/.test(text));
  expect(imported.length).toBeGreaterThan(0);
  await caller.forget(
    imported.map(({ id }) => id),
    { withDerived: true },
  );
  return JSON.stringify(rederived);
}

const isForbidden = ({ ok, text }) => !ok && /forbidden|owner_only/.test(text);

describe.each(OPERATIONS.map((operation) => [operation.name, operation]))("%s", (name, operation) => {
  test.each(Object.keys(ROLES))("tells %s nothing of what is hidden, and changes none of it", async (role) => {
    const { grant, unseen } = ROLES[role];
    const doorCount = doorsTo(operation, stores.get("full").memory, grant).length;
    for (let place = 0; place < doorCount; place++) {
      const pair = [await asTold("full"), await asTold(role)];
      const doors = pair.map(({ memory }) => doorsTo(operation, memory, grant)[place]);
      const before = hiddenPart(pair[0].context, unseen);
      const replies = [];
      for (const [turn, input] of samplesFor(name, doors[0].schema).entries()) {
        if (turn % doors[0].stride > 0) continue;
        const both = [];
        for (const door of doors) {
          idSource.begin(`call ${turn}`);
          both.push(await door.call(input));
        }
        const [full, twin] = both.map((reply, side) => comparable(reply, pair[side].memory));
        expect(full, `${doors[0].name}: ${JSON.stringify(input)}`).toBe(twin);
        replies.push(both[0]);
        if (turn > 2 && replies.every(isForbidden)) break;
      }
      // A walk in which no call gets through shows nothing. Give a new operation inputs in `samples.ts`.
      const getsThrough = replies.some(({ ok }) => ok) || isForbidden(replies[0]);
      expect(getsThrough || doors[0].stride > 1, replies[0].text).toBe(true);
      if (name === "import" && grant.role === "owner" && doors[0].stride === 1) {
        expect(await followLinks(pair[0].memory, grant)).not.toMatch(/zqelsewhere/);
      }
      expect(hiddenPart(pair[0].context, unseen), doors[0].name).toEqual(whatMustStay(pair[0].context, before));
    }
  });
});

test("the owner of the whole store can tell each twin from the full store, so the walk can fail", async () => {
  const exported = async (name) => {
    const texts = [];
    for await (const { text } of (await asTold(name)).memory.imports.records()) texts.push(text);
    return texts.join("\n");
  };
  for (const [role, { unseen }] of Object.entries(ROLES)) {
    for (const kind of unseen) {
      expect(await exported("full")).toContain(`zq${kind}`);
      expect(await exported(role)).not.toContain(`zq${kind}`);
    }
  }
});
