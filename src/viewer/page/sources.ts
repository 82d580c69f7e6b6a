import { call, type ResultOf } from "./api.js";
import { actions, button, field, input, longList, openDialog, slot, typed } from "./controls.js";
import { badge, el, empty, note, section, stack, stored } from "./dom.js";
import { announce, changed, type View } from "./shell.js";
import { count, moment, percent } from "./words.js";

const PAGE_SIZE = 50;

type Source = ResultOf<"sources">[number];

const DECISIONS = {
  slash: {
    label: "Slash",
    effect:
      "Its records, and all that rests on them, leave search and every agent's view. Nothing is erased, and you can reinstate it.",
    done: "Slashed.",
  },
  reinstate: { label: "Reinstate", effect: "It gets back the exact standing that it had.", done: "Reinstated." },
  close_case: {
    label: "Close case",
    effect: "Its run of bad outcomes is counted afresh. A slash stays.",
    done: "The case is closed.",
  },
};

function decisionButton(name: keyof typeof DECISIONS, { source, scope }: Source): HTMLElement {
  const { label, effect, done } = DECISIONS[name];
  return button(`${label}…`, () => {
    const reason = input();
    async function decide(): Promise<void> {
      await call(name, { source, scope, reason: typed(reason) });
      dialog.close();
      announce(done);
      changed();
    }
    const cancel = button("Cancel", () => dialog.close());
    const buttons = actions(button(label, decide, name === "slash" ? "danger" : "primary"), cancel);
    const question = [el("p", { class: "text" }, stored(source)), note(effect), field("Reason (optional)", reason)];
    const dialog = openDialog(label, "prompt", stack(question, buttons));
  });
}

function sourceRow(row: Source): HTMLElement {
  const { source, scope, records, good, bad, reliability, slashed, spent, case_since } = row;
  const details = [
    count(records, "record"),
    ["in ", stored(scope)],
    good + bad > 0 ? `${good} good, ${bad} bad` : "no outcomes yet",
    spent > 0 && `${spent} of budget spent`,
    case_since && `case since ${moment(case_since)}`,
  ].map((detail) => detail && el("span", {}, detail));
  const badges = [slashed && badge("Slashed", "bad"), case_since && badge("Open case", "warn")];
  const meter = el("meter", { value: reliability, low: 0.4, high: 0.6, optimum: 1, "aria-hidden": "true" });
  return el(
    "li",
    { class: "source" },
    el("div", {}, el("h3", {}, stored(source), badges), el("p", { class: "byline" }, details)),
    good + bad > 0 && el("p", { class: "reliability" }, `${percent(reliability)} reliable`, meter),
    actions(case_since && decisionButton("close_case", row), decisionButton(slashed ? "reinstate" : "slash", row)),
  );
}

const listOf = (sources: Source[]) => longList(sources, PAGE_SIZE, sourceRow);
const part = (title: string, content: HTMLElement) => section(title, content, el("h2", {}, title));

export function sourcesView(): View {
  const [cases, sources] = [slot(), slot()];
  function refresh(): void {
    cases.load(async () => {
      const open = await call("cases", {});
      return open.length > 0 ? listOf(open) : note("None. A case opens when a monitored source's bad outcomes run on.");
    });
    sources.load(async () => {
      const all = await call("sources", {});
      if (all.length === 0) return empty("No sources", "A source is who said a thing. No record names one.");
      return listOf(all.sort((a, b) => Number(b.slashed) - Number(a.slashed) || b.records - a.records));
    });
  }
  return {
    title: "Sources",
    lead: "Who told the memory what it holds, and how relying on them has turned out.",
    content: [part("Open cases", cases.element), part("Standing", sources.element)],
    refresh,
    waiting: async () => (await call("cases", {})).length,
  };
}
