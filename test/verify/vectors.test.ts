import { readdirSync, readFileSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { expect, test } from "vitest";
import { vectorFiles } from "../../scripts/vectors/index.mjs";
import { verify } from "../../verify/ui/command-library.js";
import { brief } from "./support.js";

const FOLDER = "fixtures/vectors";
const index = JSON.parse(readFileSync(join(FOLDER, "index.json"), "utf8"));
const filesUnder = (folder) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((item) => item.isFile())
    .map(({ parentPath, name }) => join(parentPath, name));

const inFolder = (path) => (Array.isArray(path) ? path.map(inFolder) : path && join(FOLDER, path));

test.each(index.map((vector) => [vector.name, vector]))("%s", async (_, { key, inputs, status, code }) => {
  const paths = ["from", "files", "since", "entry", "checkpoint", "input", "output"].map((name) => [
    name,
    inFolder(inputs[name]),
  ]);
  // With a second code, the vector would have a second fault.
  expect(brief(await verify(key, { ...inputs, ...Object.fromEntries(paths) }))).toBe(
    code ? `${status} ${code}` : status,
  );
});

test("the vectors are what `node scripts/make-vectors.mjs` writes, and are small", () => {
  const kept = filesUnder(FOLDER).map((path) => [
    relative(FOLDER, path).replaceAll(sep, "/"),
    readFileSync(path, "latin1"),
  ]);
  const made = Array.from(vectorFiles(), ([path, content]) => [path, Buffer.from(content).toString("latin1")]);
  expect(Object.fromEntries(kept)).toEqual(Object.fromEntries(made));
  expect(kept.reduce((bytes, [, text]) => bytes + text.length, 0)).toBeLessThan(500 * 1024);
});

test("each vector's code is given by the section of docs/formats.md that it names", () => {
  const sections = readFileSync("docs/formats.md", "utf8").split(/^#+ /m);
  const isGiven = ({ section, code }) =>
    sections.some((text) => text.startsWith(`${section}\n`) && (!code || text.includes(`\`${code}\``)));
  expect(index.filter((vector) => !isGiven(vector)).map(({ name }) => name)).toEqual([]);
});

test("every code of a failed check has a vector, but for those of a page, a transaction, a timestamp or a monitor", () => {
  const [, table] = /\| Failed \(exit 1\)(.*?)\n\n/s.exec(readFileSync("docs/verifying.md", "utf8"));
  const codes = table.match(/^\| `[^|]+/gm).flatMap((cell) => cell.match(/\w+/g));
  const without = codes.filter((code) => !index.some((vector) => vector.code === code));
  expect(without.sort()).toEqual([
    "dated_in_future",
    "not_an_anchor",
    "page_edited",
    "rollback",
    "silence",
    "timestamp_invalid",
    "timestamp_mismatch",
    "transaction_failed",
  ]);
});
