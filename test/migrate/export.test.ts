import { parse } from "csv-parse/sync";
import fc from "fast-check";
import markdownIt from "markdown-it";
import { expect, test } from "vitest";
import { exportDocument, exportText, importFile } from "../../src/migrate/index.js";
import { attest, generateSourceKey } from "../../src/records/attestation.js";
import { tempMemory, testClock } from "../support/memory.js";
import { collect, everyRecord, textsOf } from "./support.js";

const exported = async (memory, options) => ({
  name: "export",
  content: (await collect(exportText(memory, options))).join(""),
});
/** A new log records at its own times. */
const comparable = async (memory) => (await everyRecord(memory)).map(({ recordedAt: _, ...record }) => record);

/** A store with every status, and each kind of link. */
async function livedIn() {
  const clock = testClock();
  const { memory } = await tempMemory({ clock });
  const write = (text, options = {}, writer = memory) => {
    clock.advance(1000);
    return writer.remember(text, options);
  };
  const city = { subject: "Ines", key: "city", source: "crm" };
  const ghent = await write("Ines lives in Ghent", {
    ...city,
    object: "Ghent",
    validFrom: "2020-01-01",
    tags: ["home, old"],
  });
  await write("Post goes to Ghent", { derivedFrom: [ghent.id], meta: { n: 1, deep: { list: [null, "x"] } } });
  await write("Ines lives in Lille", { ...city, object: "Lille", validFrom: "2024-01-01" });
  await write("Ines lived in Bruges", { ...city, object: "Bruges", validFrom: "2022-01-01" });
  await write("Ines lives in Ghent again", { ...city, object: "Ghent" });
  await write("Ines will live in Porto", { ...city, object: "Porto", validFrom: "2030-01-01" });
  const said = await write("Tomasz restores clocks", {
    subject: "Tomasz",
    source: "Ines",
    session: "s1",
    importance: 0.9,
  });
  await memory.correct(said.id, "Tomasz restores watches", { reason: "misheard" });
  await memory.refute((await write("The shop opens at six", { scope: "work" })).id, { amount: 1 });
  await write("Amara waved", { subject: "Amara", collection: "episode" });
  const signed = { text: "Sample 7 is clean", source: "lab" };
  await write(signed.text, {
    source: "lab",
    attestation: await attest((await generateSourceKey()).privateKey, signed),
  });
  const bot = memory.as({ agent: "bot" });
  await write("Scratch note on pumps", { private: true }, bot);
  await write("Found on a web page", { origin: "external" }, bot);
  await memory.review.reject((await write("Found on another page", { origin: "external" }, bot)).id);
  return { memory, clock };
}

test.each(["json", "jsonl", "csv"])("our own %s export imports whole", async (format) => {
  const { memory, clock } = await livedIn();
  const original = await comparable(memory);
  expect(new Set(original.map(({ status }) => status)).size).toBe(6);
  const copy = (await tempMemory({ clock })).memory;
  const report = await importFile(copy, await exported(memory, { format }), { batchSize: 4 });
  expect(report).toMatchObject({ format: "memseal", imported: original.length, dropped: [], lostParents: 0 });
  expect(await comparable(copy)).toEqual(original);
  expect(await copy.verify()).toMatchObject({ ok: true });

  const dryRun = { dryRun: true };
  expect((await copy.forgetSubject("Ines", dryRun)).erased).toEqual(
    (await memory.forgetSubject("Ines", dryRun)).erased,
  );
  clock.advanceDays(5 * 365);
  expect(await comparable(copy)).toEqual(await comparable(memory));
});

test.each(["json", "jsonl", "csv"])("our own %s export never revives a forgotten record", async (format) => {
  const { memory } = await livedIn();
  const file = await exported(memory, { format });
  const { erased } = await memory.forgetSubject("Ines", { withSourced: true });
  const left = await everyRecord(memory);
  await expect(importFile(memory, file, { from: "plain" })).rejects.toThrow(/`from: "memseal"`/);
  expect(await importFile(memory, file)).toMatchObject({
    imported: 0,
    forgotten: erased.length,
    duplicates: left.length,
  });
  expect(await everyRecord(memory)).toEqual(left);
});

test("an access request holds what is about the subject, with sources and lineage", async () => {
  const { memory } = await livedIn();
  const { subject, records } = await exportDocument(memory, { subject: "Ines" });
  expect(subject).toBe("Ines");
  expect(records).toHaveLength(6);
  const whole = await exportDocument(memory, { subject: "Ines", withOthers: true });
  expect(whole.records).toHaveLength(8);
  expect(whole.records.map(({ id }) => id)).toEqual(
    (await memory.forgetSubject("Ines", { dryRun: true, withSourced: true })).erased,
  );
  expect(records[1]).toMatchObject({
    text: "Post goes to Ghent",
    derived_from: [records[0].id],
    inherited_subjects: [{ name: "Ines", scope: "global" }],
    inherited_sources: [{ name: "crm", scope: "global" }],
  });
  expect(JSON.parse((await exported(memory, { subject: "Ines" })).content).records).toEqual(records);

  await memory.remember("Another Ines", { subject: "Ines", scope: "work" });
  await expect(exportText(memory, { subject: "Ines" }).next()).rejects.toMatchObject({ code: "ambiguous_subject" });
  expect(textsOf((await exportDocument(memory, { subject: "Ines", scope: "work" })).records)).toEqual(["Another Ines"]);
  expect((await exportDocument(memory, { subject: "Ines", allScopes: true })).records).toHaveLength(7);
});

test("an access request holds nothing about another subject, and no name that came through their records", async () => {
  const { memory } = await tempMemory();
  const write = async (text, fields) => (await memory.remember(text, fields)).id;
  const hers = await write("Works nights", { subject: "ines" });
  const his = await write("Is zqill", { subject: "zqbruno", source: "zqdoctor" });
  const derivedFrom = [hers, his];
  const kept = [
    hers,
    await write("The gate shuts at ten", { source: "ines" }),
    await write("Covers the Monday shift", { subject: "ines", derivedFrom }),
  ];
  await write("Was zqlate", { subject: "carla", source: "ines" });
  await write("Cannot work while zqill", { subject: "zqbruno", derivedFrom });
  await memory.correct(await write("One is zqill", { derivedFrom }), "One of the two is zqill");
  for (const caller of [memory, memory.as({ agent: "clerk" })]) {
    const { records } = await exportDocument(caller, { subject: "ines" });
    expect(records.map(({ id }) => id)).toEqual(kept);
    expect(JSON.stringify(records)).not.toContain("zq");
  }
});

test("a record that arrives without its parent still goes with the parent's subject", async () => {
  const { memory } = await tempMemory();
  const { id } = await memory.remember("Ines is vegan", { subject: "Ines" });
  await memory.remember("Order lentils", { derivedFrom: [id], subject: "kitchen" });
  const copy = (await tempMemory()).memory;
  expect(await importFile(copy, await exported(memory, { subject: "kitchen", withOthers: true }))).toMatchObject({
    imported: 1,
    lostParents: 1,
  });
  expect((await copy.forgetSubject("Ines")).erased).toHaveLength(1);
});

test("an export shows an agent or a scope only what it may see", async () => {
  const { memory } = await livedIn();
  const seenBy = async (caller) => textsOf((await exportDocument(memory.as(caller))).records).join("\n");
  expect(await seenBy({ agent: "bot" })).toContain("Scratch note");
  expect(await seenBy({ agent: "bot" })).not.toContain("Found on");
  expect(await seenBy({ agent: "other" })).not.toMatch(/Found on|Scratch note/);
  expect(await seenBy({ scope: "work" })).toBe("The shop opens at six");
});

test("text stays text in a spreadsheet and in Markdown, and comes back from CSV unchanged", {
  tags: "slow",
}, async () => {
  const unit = fc.constantFrom(
    ..."=+-@'\",;|\t\r\n *_#<>&`\\[]()!a1.",
    "<b>",
    "&amp;",
    "[x](y)",
    "    ",
    "\n===\n",
    "\n1. ",
  );
  const drawn = fc.sample(
    fc.array(unit, { minLength: 1, maxLength: 6 }).map((units) => units.join("")),
    { seed: 5, numRuns: 200 },
  );
  const texts = [...new Set(["=SUM(A1:A9)", "'=1", " @x", "Total", ...drawn.filter((text) => text.trim())])];
  const { memory } = await tempMemory();
  await memory.rememberMany(texts.map((text) => ({ text, subject: text, tags: [text] })));

  const csv = await exported(memory, { format: "csv" });
  for (const delimiter of [",", ";", "\t", "|", [",", ";", "\t"]]) {
    // A spreadsheet honours a quote only at the start of a cell.
    const quote = `${delimiter}`.includes(",") ? '"' : null;
    const cells = parse(csv.content, {
      delimiter,
      quote,
      relax_column_count: true,
      record_delimiter: ["\r\n", "\n", "\r"],
    });
    expect(cells.flat().filter((cell) => /^[\s"]*[=+\-@]/.test(cell))).toEqual([]);
  }
  expect(
    parse(csv.content)
      .flat()
      .filter((cell) => /^[\t\r]/.test(cell)),
  ).toEqual([]);
  const copy = (await tempMemory()).memory;
  await importFile(copy, csv);
  expect(await comparable(copy)).toEqual(await comparable(memory));

  const markdown = await exported(memory, { format: "markdown" });
  const html = markdownIt({ html: true }).render(markdown.content);
  expect(new Set(html.match(/(?<=<)\w+/g))).toEqual(new Set(["h1", "h2", "blockquote", "p", "ul", "li"]));
  expect(html.match(/<h2>/g)).toHaveLength(texts.length);
  await expect(importFile(copy, markdown, { from: "markdown" })).rejects.toThrow(/Export as JSON/);
});

test("a CSV of release 1 keeps the apostrophes inside its cells", async () => {
  const { memory } = await tempMemory();
  const content = `id,text,status,format\r\n${"a".repeat(32)},"'=1;'=2\n'tis",active,memseal-export/1\r\n`;
  await importFile(memory, { content });
  expect((await memory.get("a".repeat(32))).text).toBe("=1;'=2\n'tis");
});
