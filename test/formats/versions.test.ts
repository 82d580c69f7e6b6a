// What a later release writes is refused and left as it is.

import { readFileSync, writeFileSync } from "node:fs";
import { bech32m } from "@scure/base";
import { expect, test } from "vitest";
import { combineShares, recoverMemory } from "../../src/index.js";
import { importFile } from "../../src/migrate/index.js";
import { FORMAT } from "../../src/store/sqlite/schema.js";
import { isBundleName } from "../../verify/log/folder.js";
import { l3Verify, memseal } from "../support/commands.js";
import { filesUnder } from "../support/files.js";
import { tempMemory, withDatabase } from "../support/memory.js";
import { copyOf, SETS } from "./support.js";

const newestSet = () => copyOf(SETS.at(-1));

function fromTheFuture(path) {
  const text = readFileSync(path, "utf8");
  writeFileSync(
    path,
    text.replace(/(memseal-(?:keyring|data|keys|export|l3|report|disclosure|certificate|source-key))\/\d+/, "$1/99"),
  );
  return path;
}

function shareFromTheFuture(sheet) {
  const [share] = /MEMSEAL1(-\w+)+/.exec(readFileSync(sheet, "utf8"));
  const bytes = bech32m.fromWords(bech32m.decode(share.replaceAll("-", "")).words);
  return bech32m.encode("memseal", bech32m.toWords(Uint8Array.of(99, ...bytes.subarray(1))));
}

const recovery =
  ({ file, options }) =>
  () =>
    recoverMemory({
      ...options,
      path: file("new.db"),
      data: file("backup", "data"),
      keys: file("backup", "memory.keys"),
    });

/** Each alters a copy, and gives the call that must then refuse. */
const NEWER = {
  store({ options, open }) {
    withDatabase(options.path, (database) => database.pragma(`user_version = ${FORMAT + 1}`));
    return open;
  },
  keyring: ({ options, open }) => fromTheFuture(`${options.path}.key`) && open,
  "data part": (copy) => fromTheFuture(copy.filesIn("backup/data")[0]) && recovery(copy),
  "key part": (copy) => fromTheFuture(copy.file("backup", "memory.keys")) && recovery(copy),
  share({ options: { path }, filesIn }) {
    const shares = filesIn("shares").map(shareFromTheFuture);
    return () => combineShares({ path, shares, newPassphrase: "a new passphrase" });
  },
  export({ file }) {
    fromTheFuture(file("exports", "all.jsonl"));
    return async () => importFile((await tempMemory()).memory, file("exports", "all.jsonl"));
  },
};

test.each(Object.keys(NEWER))("a newer %s is refused as such, and no file changes", async (name) => {
  const copy = newestSet();
  const use = NEWER[name](copy);
  const before = filesUnder(copy.dir);
  await expect(use()).rejects.toMatchObject({ code: "format_too_new", message: expect.stringMatching(/upgrade/i) });
  const after = filesUnder(copy.dir);
  expect([...after.keys()]).toEqual([...before.keys()]);
  expect([...after].filter(([path, bytes]) => !bytes.equals(before.get(path)))).toEqual([]);
});

test("a newer source key is refused as such", async () => {
  const keyFile = fromTheFuture(newestSet().file("source.key"));
  const run = await memseal(["attest", "A text", "--source", "almanac", "--key-file", keyFile, "--json"]);
  expect(run.json().error.code).toBe("format_too_new");
});

test.each(["report.json", "report.html", "disclosure.json", "certificate.json", "anchors"])(
  "a newer %s is unchecked: neither valid nor tampered",
  async (name) => {
    const { file, filesIn, expected } = newestSet();
    if (name === "anchors") fromTheFuture(filesIn(name).findLast(isBundleName));
    const args = name === "anchors" ? ["--from", file(name)] : ["--file", fromTheFuture(file("documents", name))];
    const run = await l3Verify([expected.verifierKey, ...args, "--json"]);
    expect(run.status).toBe(3);
    expect(run.json().problems).toMatchObject([
      { code: "format_unsupported", message: expect.stringContaining("newer") },
    ]);
  },
);

test("a folder that holds a newer bundle is not anchored to, and not repaired", async () => {
  const { file, filesIn, open } = newestSet();
  fromTheFuture(filesIn("anchors").findLast(isBundleName));
  const [{ memory }, before] = [await open(), filesUnder(file("anchors"))];
  for (const repair of [false, true]) {
    await expect(memory.l3.anchor({ to: file("anchors"), repair })).rejects.toMatchObject({ code: "format_too_new" });
  }
  expect([...filesUnder(file("anchors")).keys()]).toEqual([...before.keys()]);
});
