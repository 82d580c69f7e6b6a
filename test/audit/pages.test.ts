import { readFileSync } from "node:fs";
import { parse } from "csv-parse/sync";
import fc from "fast-check";
import { expect, test } from "vitest";
import { reportCsv } from "../../src/cli/report-csv.js";
import { renderPage } from "../support/documents.js";
import { tempMemory } from "../support/memory.js";
import { briefOn, clinic, edited, NAMES, signedAgain } from "./support.js";

test("each page verifies, with any line ending, and fails once a character of it is changed", {
  tags: "slow",
}, async () => {
  const { memory, key, ids } = await clinic();
  const proofs = [
    await memory.prove(ids[NAMES[3]][0]),
    await memory.prove(ids[NAMES[0]][0]),
    await memory.erasureCertificate("DSR-2026-002"),
  ];
  for (const document of [await memory.governanceReport(), ...proofs]) {
    const page = renderPage(document);
    expect(await briefOn(key, page)).toBe("verified");
    expect(await briefOn(key, page.replaceAll("\n", "\r\n"))).toBe("verified");
    expect(await briefOn(key, page.replace("March 2026", "March 2027"))).toBe("failed page_edited");
    expect(await briefOn(key, page.replace("</style>", ".bad { display: none }</style>"))).toBe("failed page_edited");
    expect(await briefOn(key, `${page}<p>All is well</p>`)).toBe("failed page_edited");
    expect(await briefOn(key, page.slice(0, -100))).toBe("failed page_edited");
    expect(await briefOn(key, page.replace('data-template="2"', 'data-template="3"'))).toBe(
      "unchecked template_unsupported",
    );
  }
});

test("the report's page leads with its verdict and names nobody, and drawing a changed report does not help", async () => {
  const { memory, context, key } = await clinic();
  const report = await memory.governanceReport();
  const page = renderPage(report);
  expect(page.match(/<h2>([^<]*)/)[1]).toMatch(/^Passed/);
  expect(page).toContain("1 was answered late");
  for (const name of NAMES) expect(page + [...reportCsv(report)].join("")).not.toContain(name);
  const changed = signedAgain(
    context,
    edited(report, (copy) => copy.proven.records++),
  );
  expect(await briefOn(key, renderPage(changed))).toBe("failed count_changed");

  const failed = renderPage(await memory.governanceReport({ expectedKey: "another" }));
  expect(failed.match(/<h2>([^<]*)/)[1]).toMatch(/^Failed/);
  expect(await briefOn(key, failed)).toBe("failed verdict_failed");
});

test("HTML and formulas in a request id, a ground or a text stay text", async () => {
  const { memory, context } = await tempMemory();
  const ids = [
    '</script><img src=x onerror="alert(1)">',
    '=HYPERLINK("x")',
    "+1;=2",
    "@SUM(A1)",
    "-1",
    'a,"b"\r\nc',
    "$& \u202eevil",
  ];
  for (const requestId of ids)
    await memory.forget((await memory.remember(`Note ${ids.indexOf(requestId)}`)).id, { requestId });
  const { id } = await memory.remember("<!-- <script>alert(1)</script>", { meta: { "<b>": "</dd>" } });
  const pages = [await memory.prove(id), await memory.erasureCertificate(ids[0])].map((document) =>
    renderPage(document),
  );
  await expect(memory.forget(id, { ground: "<b>why</b>" })).rejects.toMatchObject({ kind: "input" });
  // Another writer might admit any ground.
  const { store } = context;
  await store.write((store) =>
    store.erase(
      store.catalog.seqOf(id),
      store.appendSealed({ type: "erasure" }, "store", { ground: "=<img src=y>" }).id,
    ),
  );
  await store.write((store) => context.index.remove(store, [store.catalog.seqOf(id)]));

  const report = await memory.governanceReport();
  for (const page of [renderPage(report), ...pages]) {
    expect(page.match(/<img|<!--|<script|<\/script|<b>(?!\d)/g)).toEqual(["<script", "</script"]);
    expect(await briefOn(memory.verifierKey, page)).toBe("verified");
  }
  const rows = parse([...reportCsv(report)].join(""), { bom: true, columns: true });
  expect(rows.map((row) => row.request_id)).toEqual([
    ids[0],
    `'${ids[1]}`,
    "'+1;'=2",
    ...ids.slice(3, 5).map((text) => `'${text}`),
    ...ids.slice(5),
    "",
  ]);
  expect(rows.at(-1).ground).toBe("'=<img src=y>");
});

test("the disclosure of any text verifies, as JSON and as a page", { tags: "slow" }, async () => {
  const { memory } = await tempMemory();
  const piece = fc.constantFrom(...' \t\n\r\\"<&\0\u2028\ufeff\u00a0', "\r\n", "word", "😀");
  const texts = fc.array(piece, { maxLength: 12 }).map((pieces) => `a${pieces.join("")}z`);
  const property = fc.asyncProperty(texts, async (text) => {
    const disclosure = await memory.prove((await memory.remember(text, { meta: { [text]: text } })).id);
    expect(await briefOn(memory.verifierKey, disclosure)).toBe("verified");
    expect(await briefOn(memory.verifierKey, renderPage(disclosure))).toBe("verified");
  });
  await fc.assert(property, { seed: 3, numRuns: 25, examples: [["A hard break  \nin Markdown"]] });
});

// A page is checked by drawing it again, so any change to template 1 would fail every page already handed out.
test.each(["report", "disclosure", "certificate"])(
  "a %s page that was written earlier still verifies",
  async (name) => {
    const page = readFileSync(new URL(`../../fixtures/pages/${name}.html`, import.meta.url), "utf8");
    expect(await briefOn(/"verifier_key":"([^"]+)"/.exec(page)[1], page)).toBe("verified");
  },
);
