// Forms, buttons and dialogs, and what is shown while a call runs or after it fails.
import { append, type Child, el, fill } from "./dom.js";
import { day } from "./words.js";

export const field = (label: string, control: HTMLElement) =>
  el("label", { class: "field" }, el("span", {}, label), control);

export const checkField = (label: string, box: HTMLInputElement) => el("label", { class: "check" }, box, label);

/** What is typed here names people, so the browser is asked not to keep it or send it to a spelling service. */
export const input = (type = "text", placeholder?: string) =>
  el("input", { type, placeholder, autocomplete: "off", spellcheck: "false", autocapitalize: "off" });

export const typed = (control: HTMLInputElement) => control.value.trim() || undefined;

export function choice<Value extends string>(labels: Record<Value, string>, none?: string) {
  const options = Object.entries<string>(labels).map(([value, label]) => el("option", { value }, label));
  const element = el("select", {}, none !== undefined && el("option", { value: "" }, none), options);
  return { element, chosen: () => (element.value || undefined) as Value | undefined };
}

export function form(attributes: Record<string, string>, submit: () => void, ...children: Child[]): HTMLFormElement {
  const element = el("form", attributes, children);
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    submit();
  });
  return element;
}

const failure = (error: unknown, ...more: Child[]) =>
  el("p", { class: "callout bad", role: "alert" }, error instanceof Error ? error.message : String(error), more);

/** It runs one `action` at a time, and shows a failure after the row that it is in. */
export function button(label: string, action: () => unknown, kind = ""): HTMLButtonElement {
  const element = el("button", { type: "button", class: kind }, label);
  let shown: HTMLElement | undefined;
  element.addEventListener("click", async () => {
    // `disabled` would drop the keyboard's focus.
    if (element.ariaDisabled) return;
    element.ariaDisabled = "true";
    shown?.remove();
    try {
      await action();
    } catch (error) {
      shown = failure(error);
      element.parentElement?.after(shown);
    } finally {
      element.ariaDisabled = null;
    }
  });
  return element;
}

export const actions = (...buttons: Child[]) => el("div", { class: "actions" }, buttons);

/** A place that is filled from a call. An answer that a later call has overtaken is dropped. */
export function slot() {
  const element = el("div", { class: "slot" });
  let latest = 0;
  function load(produce: () => Promise<Child>, waiting = "Loading…"): void {
    const turn = ++latest;
    fill(element, el("p", { class: "loading", role: "status" }, waiting));
    const retry = () => button("Try again", () => load(produce, waiting));
    function show(content: Child): void {
      if (turn === latest) fill(element, content);
    }
    produce().then(show, (error) => show(failure(error, retry())));
  }
  return { element, load };
}

export function loaded(produce: () => Promise<Child>): HTMLElement {
  const { element, load } = slot();
  load(produce);
  return element;
}

export interface Portion {
  items: HTMLElement[];
  more?: () => Promise<Portion>;
}

/** A list that grows by a portion at a time. */
export function growingList(first: Portion, kind = "cards"): HTMLElement {
  const list = el("ul", { class: kind }, first.items);
  let { more } = first;
  const foot = actions(
    button("Show more", async () => {
      const portion = await more?.();
      append(list, portion?.items);
      const controls = portion?.items.flatMap((item) => item.querySelector<HTMLElement>("a, button") ?? []);
      controls?.[0]?.focus();
      more = portion?.more;
      if (!more) foot.remove();
    }),
  );
  return el("div", { class: "growing" }, list, more && foot);
}

type Render<Item> = (item: Item) => HTMLElement | Promise<HTMLElement>;

async function inPortions<Item>(all: Item[], size: number, render: Render<Item>): Promise<Portion> {
  const items = await Promise.all(all.slice(0, size).map(render));
  return { items, more: all.length > size ? () => inPortions(all.slice(size), size, render) : undefined };
}

export const longList = async <Item>(all: Item[], size: number, render: Render<Item>, kind?: string) =>
  growingList(await inPortions(all, size, render), kind);

/** A modal dialog, which leaves the page when it closes. */
export function openDialog(title: string, kind: string, content: Child): HTMLDialogElement {
  const dialog = el("dialog", { class: kind, "aria-label": title });
  const close = () => dialog.close();
  fill(dialog, el("header", {}, el("h2", {}, title), button("Close", close, "quiet")), content);
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** Memory as of a date, for the timeline and for search. */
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
