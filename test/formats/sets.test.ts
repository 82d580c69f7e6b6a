// The sets themselves: they never change, and between them they hold all that the code can write.

import { createHash } from "node:crypto";
import { mkdirSync, readFileSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { expect, test } from "vitest";
import { HIDDEN_KINDS, POLICIES, STATUSES } from "../../src/ledger/entry.js";
import { KINDS } from "../../src/records/kinds.js";
import { partsOf } from "../../src/store/parts.js";
import { FORMAT } from "../../src/store/sqlite/schema.js";
import tsconfig from "../../tsconfig.json" with { type: "json" };
import { runNode } from "../support/commands.js";
import { filesUnder, tempDir } from "../support/files.js";
import { copyOf, PROVIDER_SETS, providerCopyOf, SETS } from "./support.js";

test("each version of the schema has a set", () => {
  expect(SETS).toEqual(expect.arrayContaining(Array.from({ length: FORMAT }, (_, index) => `format-${index + 1}`)));
});

test.each(SETS)("%s is as it was released, byte for byte", (set) => {
  const folder = join("fixtures", set);
  const digests = [...filesUnder(folder)]
    .map(([path, bytes]) => `${createHash("sha256").update(bytes).digest("hex")}  ${relative(folder, path)}`)
    .map((line) => line.replaceAll(sep, "/"))
    .filter((line) => !line.endsWith("SHA256SUMS"));
  expect(digests.sort()).toEqual(readFileSync(join(folder, "SHA256SUMS"), "utf8").trim().split("\n").sort());
});

test("the generator does not replace a set unless it is told to", async () => {
  const target = join(tempDir(), "format-1");
  mkdirSync(target);
  const { status, stderr } = await runNode(["scripts/make-fixtures.mjs", target]);
  expect([status, filesUnder(target).size]).toEqual([2, 0]);
  expect(stderr).toContain("--overwrite");
});

/** All that the compiler checks, but the verifier and the viewer, which only read. */
const SOURCE = tsconfig.include
  .filter((folder) => folder !== "verify")
  .flatMap((folder) => [...filesUnder(folder)])
  .filter(([path]) => !path.startsWith(join("src", "viewer")))
  .map(([, bytes]) => bytes)
  .join("\n");
const captured = (pattern, text = SOURCE) => Array.from(text.matchAll(pattern), ([, word]) => word);

/** The words of a union type, which leaves no list at run time. */
const unionAfter = (start) => captured(/"(\w+)"/g, captured(new RegExp(`${start}([\\s|"\\w]+);`, "g")).join());

/** What follows `collection:`, as a literal or through a constant, and the roles that consolidation files under. */
const collections = () => [
  ...captured(/collection: "([^"]+)"/g),
  ...captured(/collection: ([A-Z_]+)\b(?!\.)/g).flatMap((name) => captured(new RegExp(`const ${name} = "(.+)"`, "g"))),
  ...unionAfter("interface Output {\\s+role:").filter((role) => role !== "summary"),
];

test("the sets hold every type, action, status, policy, kind and collection that the code can write", async () => {
  const found = [];
  for (const { open } of [...SETS.map(copyOf), ...PROVIDER_SETS.map(providerCopyOf)]) {
    const { store } = (await open()).context;
    store.read((store) => {
      for (let seq = 0; seq < partsOf(store).catalog.size; seq++) {
        const entry = partsOf(store).log.entry(seq);
        const { selector, kind, collection, made_by, action } = partsOf(store).bodies.open(seq)?.body ?? {};
        const { type, status = partsOf(store).catalog.status(seq), policy } = entry;
        const facts = { type, status, policy, selector, kind, collection, made_by, [type]: entry.action ?? action };
        found.push({ ...facts, field: Object.keys(entry) });
      }
      found.push({ segment: partsOf(store).sql.values("SELECT kind FROM segments") });
    });
  }
  const ledger = readFileSync("src/ledger/entry.ts", "utf8");
  const writable = {
    type: captured(/\{ type: "(\w+)"/g, ledger),
    field: captured(/^ {4}(\w+): (?:fields\.|\w+ && )/gm, ledger),
    change: unionAfter("type ChangeAction ="),
    event: unionAfter("type EventAction ="),
    // Only a recovery that lost a party's change writes the two that are left out.
    party: unionAfter("type PartyAction =").filter((action) => !["recover", "release_precaution"].includes(action)),
    selector: unionAfter("selector:"),
    made_by: [...captured(/"(\w+)"/g, captured(/made_by\?:([^;]+);/g).join()), ...HIDDEN_KINDS],
    segment: captured(/new Segments\("(\w+)"/g),
    collection: [...collections(), ...HIDDEN_KINDS],
    status: STATUSES,
    policy: [...POLICIES, ...HIDDEN_KINDS],
    kind: KINDS,
  };
  for (const [name, words] of Object.entries(writable)) {
    const held = new Set(found.flatMap((facts) => facts[name] ?? []));
    // Equality both ways, so that a list which can no longer be found in the source fails too.
    expect([...held].sort(), name).toEqual([...new Set(words)].sort());
  }
});
