// The page around the views: navigation, and the open record.
import { takeToken, whoami } from "./api.js";
import { loaded, openDialog, slot } from "./controls.js";
import { el, fill, note, stack, stored } from "./dom.js";
import { forgetView } from "./forget.js";
import { recordPage } from "./record.js";
import { reviewView } from "./review.js";
import { searchView } from "./search.js";
import { route, toast, type View } from "./shell.js";
import { sourcesView } from "./sources.js";
import { timelineView } from "./timeline.js";

const brand = el("p", { class: "brand" }, "memseal");
const main = el("main", { tabindex: -1 });
let drawer: HTMLDialogElement | undefined;

function showRecord(id: string | undefined): void {
  if (id === undefined) {
    drawer?.close();
    return;
  }
  const { element, load } = slot();
  load(() => recordPage(id));
  if (drawer?.open) {
    drawer.querySelector(".slot")?.replaceWith(element);
    drawer.querySelector("button")?.focus();
    return;
  }
  const opened = openDialog("Record", "drawer", element);
  opened.setAttribute("closedby", "any");
  opened.addEventListener("close", () => {
    if (drawer === opened && route().id !== undefined) location.hash = `#/${route().view}`;
  });
  drawer = opened;
}

function tabOf([name, view]: [string, View]) {
  const counter = el("span", { class: "counter" });
  const link = el("a", { href: `#/${name}` }, view.title, counter);
  async function recount(): Promise<void> {
    // The view itself says why a call fails.
    const waiting = await view.waiting?.().catch(() => 0);
    fill(counter, waiting ? [waiting.toLocaleString(), el("span", { class: "spoken" }, " waiting")] : undefined);
  }
  return { name, view, link, recount };
}

function start(scope: string | undefined): undefined {
  const tabs = Object.entries({
    timeline: timelineView(),
    search: searchView(scope !== undefined),
    review: reviewView(),
    sources: sourcesView(),
    forget: forgetView(),
  }).map(tabOf);
  function recount(): void {
    for (const tab of tabs) void tab.recount();
  }
  let current: View | undefined;

  function navigate(): void {
    const { view } = tabs.find(({ name }) => name === route().view) ?? {};
    if (!view) {
      location.replace("#/timeline");
      return;
    }
    if (view !== current) {
      for (const tab of tabs) tab.link.ariaCurrent = tab.view === view ? "page" : null;
      document.title = `${view.title} · memseal`;
      view.refresh();
      fill(main, el("h1", {}, view.title), el("p", { class: "lead" }, view.lead), stack(view.content));
      if (current) (main.querySelector<HTMLElement>("[type=search]") ?? main).focus({ preventScroll: true });
      scrollTo(0, 0);
      current = view;
      recount();
    }
    showRecord(route().id);
  }

  addEventListener("hashchange", navigate);
  addEventListener("counts-changed", recount);
  addEventListener("store-changed", () => {
    current?.refresh();
    showRecord(route().id);
    // What had the focus has just been drawn afresh.
    main.focus({ preventScroll: true });
    recount();
  });
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.ctrlKey || event.metaKey) return;
    if (document.querySelector("dialog, input:focus, select:focus")) return;
    event.preventDefault();
    location.hash = "#/search";
    main.querySelector<HTMLElement>("[type=search]")?.focus();
  });

  const links = tabs.map(({ link }) => link);
  const bound = scope !== undefined && note("Scope: ", stored(scope));
  fill(document.body, el("header", { class: "side" }, brand, el("nav", {}, links), bound), main, toast);
  navigate();
}

takeToken();
// Pasting a new address into this tab changes only what follows the `#`, which loads nothing by itself.
addEventListener("hashchange", () => takeToken() && location.reload());
const connecting = loaded(async () => start((await whoami()).scope));
fill(document.body, el("main", { class: "alone" }, brand, connecting));
