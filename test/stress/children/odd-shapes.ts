// Files that are very wide, very deep, endless or exploding, each with what is to come of reading it.
const M = 1_000_000;
const each = (count, make) => Array.from({ length: count }, (_, n) => make(n)).join("");
const nest = (depth) => "[".repeat(depth) + "]".repeat(depth);
const frontMatter = (yaml) => `---\n${yaml}\n---\nhello\n`;
const deepList = (depth) => each(depth, (n) => `${"  ".repeat(n)}- level ${n}\n`);
const doubling = `a0: &a0 []\n${each(45, (n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]\n`)}tags: *a45`;
const han = (n) => String.fromCharCode(0x4e00 + ((Math.imul(n, n * 0x9e37 + 0x79b1) >>> 8) % 20_000));

const brief = (content, outcome) => ({ content, outcome });
/** It takes a second or more, so only the full run has it. */
const long = (content, outcome) => ({ content, outcome, isLong: true });
const tooLarge = (line, what) => new RegExp(`^too_large: FILE${line ? `, line ${line}` : ""}: .*${what}`);
const TANGLED = /the front matter nests more than 32 levels deep, or its aliases/;

const IMPORTS = {
  "commas.csv": brief(() => `text,subject\nhello${",".repeat(M)}\n`, tooLarge(2, "16,384 cells")),
  "endless commas.csv": long(() => `text,subject\nhello${",".repeat(40 * M)}\n`, tooLarge(2, "16 MiB")),
  "endless blanks.csv": long(() => `text,subject\nhello,${" ".repeat(40 * M)}\n`, tooLarge(2, "16 MiB")),
  "endless header.csv": brief(() => `text,${"a".repeat(40 * M)}\nhello,a\n`, /FILE, line 1: .*no header row/),
  "wide header.csv": brief(() => `text${each(20_000, (n) => `,${n}`)}\n`, tooLarge(1, "16,384 cells")),
  "line ends.csv": brief(() => `text,a\nb,c${"\r\n".repeat(M)}d\n`, /FILE, line 1000002: this row has 1 cell/),
  "line ends in a cell.csv": long(() => `text\n"a${"\n".repeat(15 * M)}a"\n`, /FILE, line 2: .*1 MiB/),
  "empty rows.csv": long(() => `text,a\n${",\n".repeat(2 * M)}`, tooLarge(1048578, "empty rows")),
  "deep cell.csv": brief(() => `text,tags\na,${nest(100_000)}\n`, tooLarge(2, "64 levels")),
  "wide cell.csv": brief(() => `text,tags\na,${"a;".repeat(M)}\n`, tooLarge(2, "250,000 values")),
  "deep.json": brief(() => `[{"text":"a"},\n{"text":"a","meta":${nest(4 * M)}}]`, tooLarge(2, "64 levels")),
  "wide.json": brief(() => `[\n{"text":"a","b":[${"{},".repeat(5 * M)}0]}]`, tooLarge(2, "250,000 values")),
  "growing wrapper.json": brief(
    () => `{${each(40, (n) => `"${n}":"${"a".repeat(M)}",\n"results":[{"text":"a"}],`)}"next":null}`,
    tooLarge(17, "16 MiB"),
  ),
  "wide wrapper.json": long(
    () => `{${each(200_000, (n) => `"k${n}":0,`)}"results":[${'{"text":"a"},'.repeat(20_000)}{"text":"a"}]}`,
    /^20001 records/,
  ),
  "digits.json": long(() => `[{"text":"a","importance":${"1".repeat(40 * M)}}]`, tooLarge(1, "16 MiB")),
  "escapes.json": long(() => `[{"text":"${"\\u0041".repeat(4 * M)}"}]`, tooLarge(1, "16 MiB")),
  "line ends.json": long(() => `[{"text":"a"},${"\n".repeat(40 * M)}]`, /^too_large: FILE, line/),
  "deep.jsonl": brief(() => `{"text":"a"}\n{"text":"a","tags":${nest(100_000)}}\n`, tooLarge(2, "64 levels")),
  "deep first.jsonl": brief(() => `{"namespace":["a"],"key":"k","value":${nest(100_000)}}\n`, tooLarge(1, "64 levels")),
  "wide.jsonl": brief(() => `{"text":"a"}\n{"text":"a","b":[${"{},".repeat(5 * M)}0]}\n`, tooLarge(2, "values")),
  "many fields.jsonl": long(() => `{"text":"a"${each(240_000, (n) => `,"k${n}":1`)}}\n`, /^1 records/),
  "many faults.jsonl": long(
    () =>
      `{"format":"memseal-export/1","status":"active","text":"a","legal_holds":[${"0,".repeat(240_000)}0],"id":"${"a".repeat(32)}"}`,
    /^invalid_import: FILE, line 1/,
  ),
  "long key.jsonl": brief(() => `{"namespace":["a"],"key":"${"%".repeat(15 * M)}","value":"a"}`, /line 1: .*1 MiB/),
  "long value.jsonl": brief(
    () => `{"namespace":["a"],"key":"k","value":"${"ﷺ\\r\\n".repeat(3 * M)}"}`,
    /line 1: .*1 MiB/,
  ),
  "long name.jsonl": brief(() => `{"text":"a","${"_é".repeat(7 * M)}":1}`, /^1 records/),
  "many links.jsonl": long(
    () => each(3000, () => `{"text":"a","derived_from":"${"1,".repeat(999)}1"}\n`),
    /^too_large: FILE, line \d+: the links/,
  ),
  "binary.csv": brief(() => Buffer.alloc(40 * M, 0xff), /^not_utf8: FILE, line 1:/),
  "list.md": long(() => each(300_000, (n) => `- item ${n}\n`), /^300000 records/),
  "longest list.md": long(
    () => `${"- éééé€\r\n".repeat(1.5 * M - 1)}${"- ".repeat(200)}a`,
    tooLarge(1.5 * M, "levels"),
  ),
  "deep list.md": brief(() => `${deepList(100)}\nLater.\n\nLast.\n`, /^3 records/),
  "deeper list.md": brief(() => `${deepList(101)}\nLater.\n`, tooLarge(101, "100 levels")),
  "line ends.md": brief(() => "\n".repeat(4 * M), tooLarge(0, "1,500,000 lines")),
  "lazy quotation.md": long(() => `${">".repeat(90)}a\n${"a\n".repeat(1.4 * M)}`, tooLarge(1, "quoted lines")),
  "broken quotation.md": brief(() => "> # a\nb\n".repeat(50_000), /^too_large: FILE, line \d+: .*quoted lines/),
  "wide table.md": brief(() => `a|b\n-|-\n${"|".repeat(4 * M)}\n`, tooLarge(0, "table cells")),
  "sparse tables.md": long(
    () => `${"|a".repeat(250)}\n${"|-".repeat(250)}\n${"a\n".repeat(250)}\n`.repeat(2000),
    /^too_large: FILE, line \d+: .*table cells/,
  ),
  "long address.md": brief(() => `Hello\n\n[picture]: <data:image/png;base64,${"A".repeat(15 * M)}>\n`, /^1 records/),
  "long heading.md": brief(() => `# ${"a".repeat(200_000)}\n${"- a\n".repeat(100_000)}`, /^too_large.*headings/),
  "circle.md": brief(() => frontMatter("tags: &a [*a]"), TANGLED),
  "doubling.md": brief(() => frontMatter(doubling), TANGLED),
  "deep keys.md": brief(() => frontMatter(`a: ${"{".repeat(500)}${"}".repeat(500)}`), TANGLED),
  "deep front matter.md": brief(() => frontMatter(`a: ${nest(30_000)}`), /FILE, line 1: the front matter/),
  "long front matter.md": brief(() => frontMatter(each(M, (n) => `k${n}: a\n`)), /line 1: .*longer than 64 KiB/),
};

const NOTES = {
  "list.md": long(() => "- a\n".repeat(500_000), /^read/),
  "headings.md": long(() => "#\n".repeat(M), /100,000 links and headings/),
  "deep list.md": brief(() => `${deepList(60)}\n[[later]]\n`, /^read, with 1 dead/),
  "deeper list.md": brief(() => `${deepList(101)}\n[[later]]\n`, /100 levels of lists and quotations, at line 101/),
  "line ends.md": brief(() => "\n".repeat(2 * M), /1,500,000 lines/),
  "stars.md": brief(() => `a${"*".repeat(2 * M)}a`, /200,000 marks/),
  "pictures.md": brief(() => `![${"*a".repeat(500)}](b)`.repeat(2000), /200,000 marks/),
  "brackets.md": long(() => "[".repeat(2 * M), /^read/),
  "dead links.md": long(() => "[[a]]\n\n".repeat(100_000), /^read, with 100000 dead/),
  "more links.md": long(() => "[[a]]\n\n".repeat(100_001), /100,000 links/),
  "one address.md": brief(() => `[a]: ${"b".repeat(M)}.md\n\n${"[a]\n".repeat(40_000)}`, /100,000 links/),
  "one word.md": brief(() => `# ${"a".repeat(2 * M)}`, /^read/),
  "chinese.md": long(() => each(650_000, (n) => (n % 20 ? han(n) : "，")), /500,000 different words/),
  "ligatures.md": long(() => "ﷺ".repeat(690_000), /^read/),
  "circle.md": brief(() => frontMatter("date: &a [*a]"), TANGLED),
  "doubling.md": brief(() => frontMatter(doubling), TANGLED),
  "long front matter.md": brief(() => frontMatter(`tags: [${"a,".repeat(M)}]`), /longer than 64 KiB/),
};

const VERIFIED = {
  "file of line ends.txt": brief(() => "\r\n".repeat(15 * M), /file_unknown/),
  "file of a checkpoint.txt": brief(() => `memseal/${"\n".repeat(30 * M)}x`, /too_large/),
  "file of a proof.txt": long(() => `c2sp.org/tlog-proof@v1${" \n".repeat(100 * M)}x`, /too_large/),
  "since of line ends.txt": long(() => `{${"\n".repeat(50 * M)}x`, /file_unknown/),
  "since of objects.json": long(() => `{"status":[${"{},".repeat(3.9 * M)}0]}`, /too_large/),
  "since of one string.json": long(() => Buffer.alloc(250 * M, '{"a'), /too_large/),
  "bundle of objects.json": long(() => `{"forgets":[${"{},".repeat(0.99 * M)}0]}`, /not_a_bundle/),
  "bundle of depth.json": long(() => `{"forgets":${nest(1.99 * M)}}`, /not_a_bundle/),
};

const BACKUPS = {
  objects: brief(() => `[${"{},".repeat(10 * M)}0]\n`, /^1 unread/),
  "line ends": long(() => `${"\n".repeat(10 * M)}{}`, /^0 unread/),
};

export const ODD_FILES = { import: IMPORTS, note: NOTES, verifier: VERIFIED, backup: BACKUPS };
