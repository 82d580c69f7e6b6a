// Memory as of a date, for the timeline and for search.
import { choice, field, input } from "./controls.js";
import { el } from "./dom.js";
import { day } from "./words.js";

export function dateFilter() {
  const date = input("date");
  date.max = "9999-12-31";
  const sense = choice({ as_of: "What was true", known_at: "What was known" });
  // The end of the reader's own day, since times are shown in their zone. The store would take a bare date as UTC.
  const end = () => (date.value ? new Date(`${date.value}T23:59:59.999`).toISOString() : undefined);
  return {
    fields: [field("As of", date), field("Showing", sense.element)],
    filter: () => (sense.chosen() === "as_of" ? { as_of: end() } : { known_at: end() }),
    banner() {
      const time = end();
      if (time === undefined) return undefined;
      const words =
        sense.chosen() === "as_of"
          ? `What was true at the end of ${day(time)}, by all that is known now.`
          : `The memory as it stood at the end of ${day(time)}.`;
      return el("p", { class: "callout" }, `${words} Nothing forgotten comes back.`);
    },
  };
}
