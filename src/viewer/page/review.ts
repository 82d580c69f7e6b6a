import { call, type ResultOf, type WireRecord } from "./api.js";
import { card, fullText, writtenFields } from "./cards.js";
import { actions, button, growingList, loaded, type Portion, slot } from "./controls.js";
import { badge, el, empty, facts, note } from "./dom.js";
import { announce, changed, recordHref, type View } from "./shell.js";
import { count, HOLD_REASONS, moment } from "./words.js";

const PAGE_SIZE = 20;
const MOST_COUNTED = 99;

const OUTCOMES: Record<ResultOf<"approve">["outcome"], string> = {
  created: "Approved.",
  replaced: "Approved. It replaces the earlier version.",
  backfilled: "Approved, as history: a later version stays current.",
  retired: "Approved, but it is out of date and did not become current.",
  duplicate: "The memory already has this, so nothing was added.",
  held: "It is still held.",
  archived: "Approved. The record is archived.",
};

export const holdBadges = ({ held_for = [] }: WireRecord) =>
  held_for.map((reason) => badge(HOLD_REASONS[reason], reason === "instruction" ? "bad" : "warn"));

export function decisionButtons({ id }: WireRecord, decided: () => void): HTMLElement[] {
  async function approve(): Promise<void> {
    const { outcome, invalidated } = await call("approve", { id });
    const fell = invalidated.filter((other) => other !== id).length;
    announce(`${OUTCOMES[outcome]}${fell > 0 ? ` It invalidated ${count(fell, "derived record")}.` : ""}`);
    decided();
  }
  async function reject(): Promise<void> {
    await call("reject", { id });
    announce("Rejected. No agent will see it.");
    decided();
  }
  return [button("Approve", approve, "primary"), button("Reject", reject)];
}

async function currentVersions({ id }: WireRecord) {
  const current = (await call("timeline", { id })).filter(({ status }) => status === "active");
  const cards = current.map((version) => card(version));
  return current.length > 0 && [note("The memory now says:"), el("ul", { class: "cards" }, cards)];
}

function heldItem(record: ResultOf<"review">[number], refresh: () => void): HTMLElement {
  function leave(): void {
    // The next write takes the focus, and not its button: a second Enter must not approve what is unread.
    const neighbour = item.nextElementSibling ?? item.previousElementSibling;
    item.remove();
    if (neighbour instanceof HTMLElement) neighbour.focus();
    else refresh();
    changed("counts");
  }
  const item = el(
    "li",
    { class: "panel", tabindex: -1 },
    el("p", { class: "byline" }, holdBadges(record), el("span", {}, moment(record.recorded_at))),
    fullText(record),
    facts({
      ...writtenFields(record),
      "True from": record.valid_from !== record.recorded_at && moment(record.valid_from),
    }),
    record.archives && [note("That record says:"), el("ul", { class: "cards" }, card(record.archives))],
    record.held_for?.includes("replaces_protected") && loaded(() => currentVersions(record)),
    actions(decisionButtons(record, leave), el("a", { href: recordHref(record.id) }, "Details")),
  );
  return item;
}

export function reviewView(): View {
  const { element, load } = slot();
  async function portion(after?: string): Promise<Portion> {
    // One more than is shown tells whether there are more.
    const held = await call("review", { limit: PAGE_SIZE + 1, after });
    const shown = held.slice(0, PAGE_SIZE);
    const more = held.length > PAGE_SIZE ? () => portion(shown.at(-1)?.id) : undefined;
    return { items: shown.map((record) => heldItem(record, refresh)), more };
  }
  async function waiting() {
    const { length } = await call("review", { limit: MOST_COUNTED + 1 });
    return length > MOST_COUNTED ? (`${MOST_COUNTED}+` as const) : length;
  }
  function refresh(): void {
    load(async () => {
      const first = await portion();
      if (first.items.length === 0)
        return empty("Nothing waits for review", "An agent's write lands here when it is held.");
      return growingList(first, "stack");
    });
  }
  return {
    title: "Review",
    lead: "Writes by agents that wait for you, oldest first. No agent sees one until you approve it.",
    content: element,
    refresh,
    waiting,
  };
}
