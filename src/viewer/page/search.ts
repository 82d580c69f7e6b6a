import { call, type ResultOf } from "./api.js";
import { card } from "./cards.js";
import { checkField, dateFilter, field, form, input, longList, slot, typed } from "./controls.js";
import { badge, el, empty, warning } from "./dom.js";
import type { View } from "./shell.js";
import { count } from "./words.js";

const MOST_HITS = 50;
const PAGE_SIZE = 25;

type Found = ResultOf<"search">;

const hitCard = (hit: Found["hits"][number]) =>
  card(
    hit,
    undefined,
    hit.replaced && hit.status === "active" && badge("Replaced since"),
    hit.conflicts_with && badge("Contradicted", "warn"),
    hit.warrant === "earned" && badge("Earned", "good"),
    hit.warrant === "corroborated" && badge("Corroborated", "good"),
  );

const adviceFor = (reason: Found["reason"]) =>
  reason === "none_eligible"
    ? "Some records have these words, but none holds at the time asked. Try another date."
    : "Try fewer words, or other ones. Held and replaced records are in the timeline.";

export function searchView(isBound: boolean): View {
  const query = input("search", "Ask in plain words");
  query.ariaLabel = "Search for";
  const [scope, fuzzy] = [input("text", "All"), input("checkbox")];
  const date = dateFilter();
  const results = slot();

  function refresh(): void {
    results.load(async () => {
      const words = typed(query);
      if (words === undefined) return empty("Search the memory", "Hits are ranked as they are for an agent.");
      const { hits, reason, warnings } = await call("search", {
        query: words,
        limit: MOST_HITS,
        scope: typed(scope),
        all_scopes: !isBound && typed(scope) === undefined,
        fuzzy: fuzzy.checked,
        ...date.filter(),
      });
      const notices = [date.banner(), warnings.map((text) => warning(text))];
      if (hits.length === 0) return [notices, empty("Nothing found", adviceFor(reason))];
      const total = hits.length === MOST_HITS ? `The best ${MOST_HITS} hits` : count(hits.length, "hit");
      return [notices, el("p", { class: "note", role: "status" }, total), await longList(hits, PAGE_SIZE, hitCard)];
    }, "Searching…");
  }

  const options = el("div", { class: "filters" }, date.fields, field("Scope", scope), checkField("Allow typos", fuzzy));
  options.addEventListener("change", refresh);
  const bar = el("div", { class: "bar" }, query, el("button", { class: "primary" }, "Search"));
  return {
    title: "Search",
    lead: "Find what is true now, or what was on an earlier day.",
    content: [form({ role: "search", class: "stack" }, refresh, bar, options), results.element],
    refresh,
  };
}
