import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "csv-stringify/sync";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { timeReader } from "../../src/migrate/formats/times.js";
import { planImport } from "../../src/migrate/plan.js";
import { tempDir } from "../support/files.js";
import { collect, fixture, recordsIn, textsOf } from "./support.js";

const [csv, jsonl, json] = ["csv", "jsonl", "json"].map((type) => readFileSync(fixture(`plain.${type}`), "utf8"));
const common = { origin: "external", derivedFrom: [] };
const CLEAN = [
  {
    ...common,
    text: "Drinks oolong, never coffee",
    subject: "Zoë",
    source: "intake call",
    kind: "preference",
    importance: 0.75,
    validFrom: "2024-03-01T00:00:00.000Z",
    tags: ["drinks", "diet"],
  },
  {
    ...common,
    text: 'Moved to Malmö and calls it "home"',
    subject: "crm/007",
    source: "email",
    kind: "fact",
    importance: 0.5,
    validFrom: "2024-02-13T10:00:00.000Z",
  },
  {
    ...common,
    text: "Renewal is due in March",
    subject: "王伟",
    kind: "state",
    importance: 1,
    validFrom: "2024-01-31T00:00:00.000Z",
    tags: ["billing"],
  },
];
const header = ["text", "subject", "source", "kind", "importance", "valid_from", "tags"];
const cells = JSON.parse(json).map((row) => [
  row.text,
  row.subject,
  row.source ?? "",
  row.kind,
  row.importance,
  row.validFrom,
  row.tags?.join(", ") ?? "",
]);
const table = (options, rows = [header, ...cells]) => stringify(rows, options);

describe("a file as people save it gives the clean file's records", () => {
  const anyFile = {
    clean: (text) => text,
    "a byte-order mark": (text) => `\uFEFF${text}`,
    CRLF: (text) => text.replaceAll("\n", "\r\n"),
    "CR alone": (text) => text.replaceAll("\n", "\r"),
    "no last line end": (text) => text.trimEnd(),
    "blank lines": (text) => `\n${text.replaceAll("\n", "\n  \n")}`,
    "decomposed accents in a name": (text) => text.replace("Zoë", "Zoë".normalize("NFD")),
    "names in capitals": (text) => text.replace(/text|subject|valid_?from/gi, (name) => name.toUpperCase()),
  };
  for (const [type, clean] of Object.entries({ csv, jsonl, json })) {
    test.each(Object.entries(anyFile))(`${type}: %s`, async (_, change) => {
      expect(await recordsIn(`file.${type}`, change(clean))).toEqual(CLEAN);
      expect(await recordsIn("no extension", change(clean))).toEqual(CLEAN);
    });
  }

  test.each([
    ["semicolons and decimal commas", table({ delimiter: ";" }).replace(/0\.(\d)/g, "0,$1")],
    ["tabs", table({ delimiter: "\t" })],
    ["every cell in quotes", table({ quoted: true, quoted_empty: true })],
    ["a line that names the separator", `sep=;\n${table({ delimiter: ";" })}`],
    ["a title above the header", `Notes, "Q1\n,,,\n${csv}`],
    ["a group name that is the word Text", `Text,,,,,,\n${csv}`],
    ["rows of bare separators", `${csv},,,,,,\n,,,\n`],
    ["an extra column", table({}, [["Owner", ...header], ...cells.map((row) => ["me", ...row])])],
    ["an empty last column", csv.replaceAll("\n", ",\n")],
    ["column names as words", csv.replace("valid_from", " Valid from ")],
    ["spaces around cells", table({}, [header, ...cells.map((row) => row.map((cell) => ` ${cell} `))])],
    [
      "quotes typed inside a cell",
      csv.replace('"Moved to Malmö and calls it ""home"""', 'Moved to Malmö and calls it "home"'),
    ],
    ["two files joined", `${csv}${header}\n`],
    ["dates with one reading", csv.replace("2024-03-01", "1 Mar 2024").replace("2024-01-31", "1/31/2024")],
  ])("csv: %s", async (_, content) => expect(await recordsIn("file.csv", content)).toEqual(CLEAN));

  test.each([
    ["an array named .jsonl", "file.jsonl", json],
    ["lines named .json", "file.json", jsonl],
    ["an array on one line", "file.json", JSON.stringify(JSON.parse(json))],
    ["a wrapper", "file.json", `{"count": 3, "records": ${json}}`],
    [
      "indented objects in a row",
      "file.json",
      JSON.parse(json)
        .map((row) => JSON.stringify(row, null, 2))
        .join("\n"),
    ],
    ["numbers as text", "file.jsonl", jsonl.replace("0.75", '"0.75"')],
  ])("json: %s", async (_, name, content) => expect(await recordsIn(name, content)).toEqual(CLEAN));
});

test.each([
  ["f.csv", Buffer.from("text\nfine\r\nMalm\xf6\n", "latin1"), /line 3: this is not UTF-8/],
  ["f.csv", Buffer.from(`\uFEFF${csv}`, "utf16le"), /line 1: this is not UTF-8/],
  ["f.csv", Buffer.from("text\nplain\n", "utf16le"), /line 1: .* save the file as UTF-8/],
  ["f.jsonl", Buffer.from('{"text":"a"}\n{"text":"王').subarray(0, -1), /line 2: this is not UTF-8/],
  ["f.json", Buffer.from("INSP\x01\xff\xfe", "latin1"), /mnemo store is encrypted/],
  [
    "f.csv",
    'text,valid_from\r\n"two\r\nlines",\r\nb,01/02/2024\r\n',
    /line 4: valid_from is "01\/02\/2024".*`dateOrder: "dmy"`/,
  ],
  ["f.csv", "text,valid_from\na,2024-02-01 10:00\n", /line 2: .*no time zone/],
  ["f.csv", "text,valid_from\na,2023-02-29\n", /line 2: .*not a date/],
  ["f.csv", "text,subject\na,b\nhello, world,bob\n", /line 3: this row has 3 cells, but the header has 2/],
  ["f.csv", "text,subject\na,b\ncut sho", /line 3: this row has 1 cell/],
  ["f.csv", 'text,subject\na,b\n"open,b\nc,d\n', /line 3: a quotation mark/],
  ["f.csv", 'text,subject\n"stray,b\nc,d\nsaid "hi",e\n', /line 2: a quotation mark/],
  ["f.csv", "text,Text\na,b\n", /line 1: two columns are named "Text"/],
  ["f.csv", "note,subject\na,b\n", /no header row has a column named "text"/],
  ["f.csv", "text,importance\na,0.25\nTotal,0.25\n", /line 3: the last row looks like a total/],
  ["f.csv", "text,importance\na,50%\n", /line 2: importance is "50%", but must be a number/],
  ["f.csv", "text,importance\na,7\n", /line 2: importance/],
  ["f.csv", "text,kind\na,rumour\n", /line 2: kind/],
  ["f.jsonl", '{"text":"a"}\n\n{"text":"b', /line 3: this line is not one JSON value/],
  ["f.jsonl", '{"text":"a"}\n{"subject":"b"}\n', /line 2: this record has no "text"/],
  ["f.jsonl", '{"text":"a"}\n"b"\n', /line 2: a record must be an object/],
  ["f.jsonl", '{"text":"a","subject":9007199254740993}\n', /line 1: subject .* must be text/],
  ["f.jsonl", '{"text":"a","subject":" "}\n{"text":"b","subject":["x"]}', /line 2: subject .* must be text/],
  ["f.jsonl", '{"text":"a","validFrom":"2024-01-01","valid_from":"2025-01-01"}', /line 1: .* are the same field/],
  ["f.jsonl", '{"text":"\\ud800"}', /line 1: text: must be valid Unicode/],
  ["f.jsonl", '{"id":1,"text":"a","derived_from":[2]}\n{"id":2,"text":"b","derived_from":[1]}', /line 1: .*circle/],
  [
    "f.jsonl",
    '{"id":1,"text":"a"}\n{"id":1,"text":"b"}\n{"text":"c","derived_from":[1]}',
    /line 2: the id "1" is used twice/,
  ],
  ["f.json", '[\n{"text":"a"},\n]', /line 3: JSON allows no comma after the last item/],
  ["f.json", '[\n{"text":"a"}\n{"text":"b"}]', /line 3: this is not valid JSON/],
  ["f.json", '[\n{"text":"a"},\n{"text":"b"}', /line 3: the JSON ends before it is complete/],
  ["f.json", '[\n{"text":"a"},\n{\n"text": true\n}]', /line 3: text is true/],
  ["f.json", `// notes\n${json}`, /line 1: JSON allows no comments/],
  ["f.json", '[{"memory":"a","label":"b","value":"c"}]', /could be mem0 or letta. Say which with `from`/],
  ["f.json", '[{"text":"a",\n"importance": NaN}]', /line 2: .*JSON has no NaN/],
  ["f.json", " \n", /it is empty/],
])("a file that cannot be read with certainty is refused by line and cause (%#)", async (name, content, message) => {
  await expect(planImport({ name, content })).rejects.toMatchObject({
    kind: "input",
    message: expect.stringMatching(message),
  });
});

test.each([
  ["f.jsonl", '{"text":"a"}\n{"text":"'],
  ["f.json", '[{"text":"a"},\n{"text":"'],
])("%s: a record past the limit is refused before it ends", async (name, start) => {
  const content = start + "x".repeat(17 * 2 ** 20);
  await expect(planImport({ name, content })).rejects.toMatchObject({
    code: "too_large",
    message: expect.stringContaining("line 2"),
  });
});

test("what is left out is reported", async () => {
  const { dropped } = await planImport({
    name: "f.csv",
    content: "My notes\ntext,Owner,status\na,me,done\nb,,forgotten\n",
  });
  expect(dropped).toEqual([
    { what: "row", reason: "it is a title or a repeated header", count: 1, lines: [1] },
    { what: "field", reason: "Owner", count: 1, lines: [3] },
    { what: "field", reason: "status", count: 1, lines: [3] },
    { what: "row", reason: "it is marked as forgotten", count: 1, lines: [4] },
  ]);
});

test("any text survives each syntax, wherever the file's chunks end", { tags: "slow" }, async () => {
  const unit = fc.oneof(
    fc.constantFrom('"', ",", ";", "\n", "\r\n", "\t", "\\", "\uFEFF", "🍵"),
    fc.string({ unit: "grapheme" }),
  );
  const text = fc.array(unit, { maxLength: 8 }).map((units) => `<${units.join("")}>`);
  const property = fc.asyncProperty(
    fc.array(text, { minLength: 1, maxLength: 5 }),
    fc.integer({ min: 0, max: 60 }),
    async (given, shift) => {
      const texts = ["x".repeat(65_536 - shift), ...given];
      const rows = texts.map((text) => ({ text, subject: "s" }));
      const files = {
        "f.csv": stringify(rows, { header: true, record_delimiter: "windows", quoted_match: /[\r\n]/ }),
        "f.jsonl": rows.map((row) => JSON.stringify(row)).join("\r\n"),
        "f.json": JSON.stringify(rows, null, 1),
      };
      for (const [name, content] of Object.entries(files))
        expect(textsOf(await recordsIn(name, content))).toEqual(texts);
    },
  );
  await fc.assert(property, { seed: 10, numRuns: 30 });
});

test("a file that changes after it was checked is not written", async () => {
  const path = join(tempDir(), "rows.jsonl");
  writeFileSync(path, jsonl);
  const plan = await planImport(path);
  appendFileSync(path, '{"text":"slipped in"}\n');
  await expect(collect(plan.records())).rejects.toMatchObject({ code: "file_changed" });
});

const readTime = async (written, options) => (await timeReader(options))(written, "when");

test.each([
  ["01/02/2024", { dateOrder: "dmy" }, "2024-02-01T00:00:00.000Z"],
  ["01/02/2024", { dateOrder: "mdy" }, "2024-01-02T00:00:00.000Z"],
  ["05.05.2024", {}, "2024-05-05T00:00:00.000Z"],
  ["March 5, 2024 12:30 am UTC", {}, "2024-03-05T00:30:00.000Z"],
  ["2024-02-13 15:30:00.123456+0530", {}, "2024-02-13T10:00:00.123Z"],
  ["2024-07-01T12:00", { timeZone: "Europe/Oslo" }, "2024-07-01T10:00:00.000Z"],
  ["2024-01-01 12:00", { timeZone: "America/St_Johns" }, "2024-01-01T15:30:00.000Z"],
  ["2024-01-01 12:00", { timeZone: "UTC" }, "2024-01-01T12:00:00.000Z"],
])("%s with %j is %s", async (written, options, time) => expect(await readTime(written, options)).toBe(time));

test.each([
  ["2024-10-27 02:30", { timeZone: "Europe/Oslo" }, /skip or show twice/],
  ["2024-03-31 02:30", { timeZone: "Europe/Oslo" }, /skip or show twice/],
  ["31/01/2024", { dateOrder: "mdy" }, /not a date/],
  ["1/2/24", {}, /not a date/],
  ["2024-01-01T25:00Z", {}, /not a date/],
  [45352, {}, /not a date/],
  ["2024-01-01", { timeZone: "Mars/Olympus" }, /not a time zone/],
])("%s with %j is refused", (written, options, message) => expect(readTime(written, options)).rejects.toThrow(message));

test.each(["---", "...", "--- \t"])("front matter ends at %j, as it does in a note", async (fence) => {
  const content = `\uFEFF---\r\nsubject: ines\r\n${fence}\r\nDrinks oolong\r\n`;
  const records = await collect((await planImport({ name: "f.md", content })).records());
  expect(records).toMatchObject([{ line: 4, record: { text: "Drinks oolong", subject: "ines" } }]);
});

test("front matter that gives a field twice is refused by its line", async () => {
  const content = "---\nsubject: ines\nsubject: bob\n---\nDrinks oolong\n";
  await expect(planImport({ name: "f.md", content })).rejects.toThrow(
    "f.md, line 3: the front matter is not valid YAML.",
  );
});

test.each([
  ["in the first chunk", "a\r", 3],
  ["after a character that two chunks share", `${"a".repeat(2 ** 16 - 6)}é\r\nb\n`, 4],
  ["after a line end that two chunks share", `${"a".repeat(2 ** 16 - 6)}\r\n`, 3],
])("a byte that is not UTF-8 %s is found by its line", async (_, before, line) => {
  const content = Buffer.concat([Buffer.from(`text\n${before}`), Buffer.of(0xff), Buffer.from("\nc\n")]);
  await expect(planImport({ name: "f.csv", content })).rejects.toThrow(`f.csv, line ${line}: this is not UTF-8`);
});
