// The catalog's typed arrays and blocks, against plain arrays that are searched from end to end.

import { randomBytes } from "node:crypto";
import Database from "better-sqlite3";
import { expect, onTestFinished, test } from "vitest";
import { Catalog } from "../../src/store/catalog/catalog.js";
import { IdList } from "../../src/store/catalog/id-list.js";
import {
  ERASES,
  LOST_FROM,
  LOST_TO,
  linkTo,
  OWNER,
  PARENT,
  PARTY_ROLES,
  SUPERSEDES,
  UNDER_REQUEST,
} from "../../src/store/catalog/row.js";
import { StoredCatalog } from "../../src/store/catalog/stored.js";
import { KeyTree } from "../../src/store/keys/key-tree.js";
import { Slots } from "../../src/store/keys/slots.js";
import { Segments } from "../../src/store/segments.js";
import { SCHEMA } from "../../src/store/sqlite/schema.js";
import { Sql } from "../../src/store/sqlite/sql.js";
import { pick } from "../stress/support.js";

function chanceOf(label) {
  let turn = 0;
  const below = (bound) => pick(bound, label, turn++);
  const id = () =>
    [0, 1, 2, 3]
      .map(() =>
        below(2 ** 32)
          .toString(16)
          .padStart(8, "0"),
      )
      .join("");
  return { below, id, oneOf: (items) => items[below(items.length || 1)] };
}

test("a list of ids finds each one that it has, and none that was cut off, as its table grows", () => {
  const { below, id } = chanceOf("ids");
  const [list, model, cutOff] = [new IdList(), [], []];
  for (let round = 0; round < 60; round++) {
    // Half of them differ only in their last word.
    const ids = Array.from({ length: below(80) }, () => (below(2) ? id() : id().slice(24).padStart(32, "0")));
    if (below(2)) list.pushAll(Buffer.from(ids.join(""), "hex"));
    else for (const one of ids) list.push(one);
    model.push(...ids);
    if (below(3) === 0) {
      cutOff.push(...model.splice(Math.max(0, model.length - below(120))));
      list.truncate(model.length);
    }
    if (below(3) === 0) continue;
    expect(model.map((one) => list.placeOf(one))).toEqual([...model.keys()]);
    expect(cutOff.filter((one) => list.placeOf(one) !== undefined)).toEqual([]);
    expect(list.slice(0, list.length).toString("hex")).toBe(model.join(""));
  }
  expect(model.length).toBeGreaterThan(600);
  expect(list.placeOf(model[0].slice(1))).toBeUndefined();
  expect(() => list.push("A".repeat(32))).toThrow(RangeError);
});

/** Each entry has its links as named fields. */
function modelOf(entries) {
  const where = (holds) => [...entries.keys()].filter((seq) => holds(entries[seq], seq));
  const ownEntries = (owner) => where((entry, seq) => seq === owner || entry.owner === owner);
  const tombstoneOf = (seq) => where(({ erases = [] }) => erases.includes(entries[seq].owner ?? seq))[0];
  const isLost = (seq) => entries.some(({ lost }) => lost?.[0] <= seq && seq <= lost[1]);
  const hasBody = (seq) => entries[seq].seal !== undefined && tombstoneOf(seq) === undefined && !isLost(seq);
  const linked = (seq, field) => ownEntries(seq).flatMap((own) => entries[own][field] ?? []);
  function status(seq) {
    if (entries[seq].kind !== "record") return undefined;
    if (tombstoneOf(seq) !== undefined) return "forgotten";
    return isLost(seq) ? "lost" : linked(seq, "status").at(-1);
  }
  const records = where(({ kind }) => kind === "record");
  const living = (kind) => where((entry, seq) => entry.kind === kind && entry.owner === undefined && hasBody(seq));
  return { where, ownEntries, tombstoneOf, hasBody, linked, status, records, living };
}

const ascending = (seqs) => [...new Set(seqs)].sort((a, b) => a - b);

function answersOfModel(entries) {
  const { where, ownEntries, tombstoneOf, hasBody, linked, status, records, living } = modelOf(entries);
  return {
    entries: entries.map(({ id, at, kind }, seq) => [id, seq, at, kind, status(seq), tombstoneOf(seq), hasBody(seq)]),
    records: records.map((seq) => ({
      parents: ascending(linked(seq, "parents")),
      children: records.filter((child) => linked(child, "parents").includes(seq)),
      versions: records.filter((other) => entries[seq].supersedes === other || entries[other].supersedes === seq),
      parties: hasBody(seq) ? entries[seq].parties : [],
    })),
    owners: [...living("record"), ...living("party")].map((seq) => ({
      changes: ownEntries(seq).slice(1),
      last: ownEntries(seq).slice(1).at(-1),
      bodies: ownEntries(seq).map((own) => ({ owner: entries[seq].party ?? entries[seq].id, seal: entries[own].seal })),
    })),
    parties: where(({ party }) => party).map((seq) =>
      hasBody(seq) ? [seq, living("record").filter((one) => entries[one].parties[0]?.party === seq)] : undefined,
    ),
    unadmitted: records.filter((seq) => ["held", "rejected"].includes(status(seq))),
    unread: where(({ isUnread }, seq) => isUnread && hasBody(seq)),
    erased: where(({ kind }) => kind === "tombstone").length,
    requests: where(({ kind }) => kind === "erasure"),
  };
}

function answersOf(catalog, entries) {
  const seqs = Array.from({ length: catalog.size }, (_, seq) => seq);
  const ofEntry = (seq) => [catalog.timeOf(seq), catalog.kindOf(seq), catalog.status(seq), catalog.tombstoneOf(seq)];
  return {
    entries: seqs.map((seq) => [
      catalog.idOf(seq),
      catalog.seqOf(entries[seq].id),
      ...ofEntry(seq),
      catalog.hasBody(seq),
    ]),
    records: seqs
      .filter((seq) => catalog.kindOf(seq) === "record")
      .map((seq) => ({
        parents: catalog.parents(seq).map((parent) => parent.seq),
        children: catalog.children(seq),
        versions: ascending(catalog.supersessions(seq)),
        parties: catalog.partyLinks(seq),
      })),
    owners: [...Array.from(catalog.records(), ({ seq }) => seq), ...catalog.parties()].map((seq) => ({
      changes: catalog.changes(seq),
      last: catalog.lastChange(seq),
      bodies: [seq, ...catalog.changes(seq)].map((own) => catalog.bodyOf(own)),
    })),
    parties: entries
      .filter(({ party }) => party)
      .map(({ party }) => catalog.partySeq(party))
      .map((seq) => seq && [seq, catalog.recordsOf(seq).map(({ record }) => record)]),
    unadmitted: catalog.unadmittedRecords(),
    unread: catalog.unreadEntries(),
    erased: catalog.erased,
    requests: catalog.events("erasure"),
  };
}

/** An entry that could follow these. */
function nextEntry(entries, { below, id, oneOf }) {
  const { living, where, ownEntries } = modelOf(entries);
  const [record, party] = [oneOf(living("record")), oneOf(living("party"))];
  const request = oneOf(where(({ kind }) => kind === "erasure"));
  const status = oneOf(["active", "held", "rejected", "superseded"]);
  const parents = below(2) && record ? [oneOf(living("record"))] : [];
  const parties = party ? [{ party, role: oneOf(PARTY_ROLES) }] : [];
  const newRecord = { kind: "record", status, parents, parties, supersedes: oneOf([record, undefined]) };
  const unchanged = oneOf(living("record").filter((seq) => ownEntries(seq).length === 1));
  const choices = [
    entries.length === 0 && { kind: "genesis", seal: undefined },
    ...[newRecord, newRecord, newRecord, { ...newRecord, isUnread: true }, { kind: "party", party: id() }],
    record && { kind: "change", owner: record, status },
    record && { kind: "change", owner: record, parents },
    party && { kind: "party", owner: party },
    { kind: "erasure" },
    request && record && { kind: "tombstone", seal: undefined, request, erases: [record] },
    request && party && below(2) && { kind: "tombstone", seal: undefined, request, erases: ownEntries(party) },
    unchanged && below(3) === 0 && { kind: "recovery", lost: [unchanged, unchanged] },
  ].filter(Boolean);
  return { id: id(), seal: id(), at: 1000 * entries.length, ...(entries.length === 0 ? choices[0] : oneOf(choices)) };
}

function rowFor({ owner, parents, supersedes, parties = [], erases, request, lost = [], ...row }) {
  const as = (role, seqs) => [seqs ?? []].flat().map((seq) => linkTo(seq, role));
  const links = [
    ...[as(OWNER, owner), as(PARENT, parents), as(SUPERSEDES, supersedes), as(ERASES, erases)],
    ...[as(UNDER_REQUEST, request), as(LOST_FROM, lost[0]), as(LOST_TO, lost[1])],
    ...parties.map(({ party, role }) => as(PARTY_ROLES.indexOf(role), party)),
  ];
  return { ...row, links: links.flat() };
}

test.each([
  { segment: 1, tail: 1 },
  { segment: 4, tail: 3 },
  { segment: 7, tail: 12 },
])(
  "in blocks of $segment and a tail of $tail, processes that write, rewind and follow agree with the model",
  { tags: "slow" },
  (sizes) => {
    const chance = chanceOf(JSON.stringify(sizes));
    const sql = new Sql(new Database(":memory:").exec(Object.values(SCHEMA).join(";")));
    onTestFinished(() => void sql.database.close());
    const master = randomBytes(32);
    function newProcess() {
      const [catalog, tree] = [new Catalog(), new KeyTree(sql, master)];
      const slots = new Slots(sql, tree);
      const stored = new StoredCatalog(catalog, new Segments("catalog", sql, slots), tree, sizes);
      return { catalog, tree, slots, stored };
    }
    const processes = [newProcess(), newProcess(), newProcess()];
    let [entries, head] = [[], undefined];
    let older;

    for (let round = 0; round < 50; round++) {
      const { catalog, tree, slots, stored } = chance.oneOf(processes);
      tree.reload();
      if (head) stored.follow(head);
      expect(answersOf(catalog, entries)).toEqual(answersOfModel(entries));
      // Those that have seen what follows must notice that the log has gone another way.
      if (round === 20) {
        sql.run("SAVEPOINT older");
        older = [entries, head];
      }

      const [written, rewind] = [[...entries], stored.mark()];
      sql.run("SAVEPOINT write");
      for (let left = 1 + chance.below(6); left > 0; left--) {
        written.push(nextEntry(written, chance));
        catalog.add(rowFor(written.at(-1)));
      }
      if (chance.below(12) === 0) stored.discard();
      const checkpoint = chance.id();
      const saved = stored.save(randomBytes(32));
      slots.renew(master);
      const seal = stored.seal(saved, checkpoint);
      slots.settled();
      if (head && chance.below(4) === 0) {
        sql.run("ROLLBACK TO write");
        catalog.truncate(entries.length);
        tree.reload();
        rewind();
      } else [entries, head] = [written, { checkpoint, seal }];
      sql.run("RELEASE write");

      const fresh = newProcess();
      fresh.stored.follow(head);
      const expected = answersOfModel(entries);
      for (const each of [catalog, fresh.catalog]) expect(answersOf(each, entries)).toEqual(expected);
      // The blocks are byte for byte what this process would write, so nothing of an erased row lingers in them.
      stored.check(head);
      expect(slots.strays()).toEqual([]);
      if (round === 28) {
        sql.run("ROLLBACK TO older");
        [entries, head] = older;
      }
    }
    expect(answersOfModel(entries).erased).toBeGreaterThan(2);
  },
);
