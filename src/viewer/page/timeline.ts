import { KINDS } from "../../records/kinds.js";
import { call, type InputOf } from "./api.js";
import { card, TONES } from "./cards.js";
import { choice, dateFilter, field, form, growingList, input, type Portion, slot, typed } from "./controls.js";
import { code, el, empty, warning } from "./dom.js";
import type { View } from "./shell.js";
import { capitalised, clock, count, day } from "./words.js";

const PAGE_SIZE = 50;

async function pageOf(filter: InputOf<"list">, lastDay?: string): Promise<Portion> {
  const { records, next, damaged } = await call("list", { ...filter, newest_first: true, limit: PAGE_SIZE });
  const items: HTMLElement[] = [];
  if (damaged) {
    const advice = ["Run ", code("memseal verify"), "."];
    items.push(el("li", { class: "day" }, warning(`Left out: ${count(damaged, "damaged record")}. `, advice)));
  }
  let heading = lastDay;
  for (const record of records) {
    if (day(record.recorded_at) !== heading) {
      heading = day(record.recorded_at);
      items.push(el("li", { class: "day" }, el("h2", {}, heading)));
    }
    items.push(card(record, clock(record.recorded_at)));
  }
  return { items, more: next === undefined ? undefined : () => pageOf({ ...filter, cursor: next }, heading) };
}

const oneOf = <Word extends string>(words: readonly Word[]) =>
  choice(Object.fromEntries(words.map((word) => [word, capitalised(word)])) as Record<Word, string>, "Any");

export function timelineView(): View {
  const [subject, source, scope] = [input("text", "Anyone"), input("text", "Any"), input("text", "All")];
  const collection = input("text", "None");
  const [status, kind] = [oneOf(Object.keys(TONES) as (keyof typeof TONES)[]), oneOf(KINDS)];
  const date = dateFilter();
  const results = slot();
  let shown = "";

  const filterNow = () => ({
    subject: typed(subject),
    source: typed(source),
    scope: typed(scope),
    collection: typed(collection),
    status: status.chosen(),
    kind: kind.chosen(),
    ...date.filter(),
  });

  function refresh(): void {
    const filter = filterNow();
    shown = JSON.stringify(filter);
    results.load(async () => {
      const first = await pageOf(filter);
      if (first.items.length > 0) return [date.banner(), growingList(first)];
      return Object.values(filter).some(Boolean)
        ? empty("No record passes these filters", "A name must be exact, capitals included. Search finds parts.")
        : empty("Nothing is remembered", "Add a record with ", code('memseal remember "…"'), ".");
    });
  }

  // Enter both changes a field and submits its form.
  function apply(): void {
    if (JSON.stringify(filterNow()) !== shown) refresh();
  }
  const filters = form(
    { class: "filters", "aria-label": "Filters" },
    apply,
    date.fields,
    field("Subject", subject),
    field("Source", source),
    field("Status", status.element),
    field("Kind", kind.element),
    field("Scope", scope),
    field("Collection", collection),
    el("button", { hidden: true }),
  );
  filters.addEventListener("change", apply);
  const isWide = matchMedia("(width > 48rem)").matches;
  const folded = el("details", { open: isWide }, el("summary", {}, "Date and filters"), filters);

  return {
    title: "Timeline",
    lead: "All that is remembered, newest first.",
    content: [folded, results.element],
    refresh,
  };
}
