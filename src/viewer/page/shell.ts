// What the views share with the page around them.
import { type Child, el, fill } from "./dom.js";

export interface View {
  title: string;
  lead: string;
  content: Child;
  refresh(): void;
  /** How many things wait there for the owner. */
  waiting?(): Promise<number | `${number}+`>;
}

/** An address holds a view and an id, and never a name or a query, which would outlive forgetting in the history. */
export function route(): { view: string; id?: string } {
  const [, view, encoded = ""] = location.hash.split("/");
  // Unlike `decodeURIComponent`, this does not throw at a stray %.
  const id = new URLSearchParams(`id=${encoded}`).get("id");
  return { view: view || "timeline", id: id || undefined };
}

export const recordHref = (id: string) => `#/${route().view}/${encodeURIComponent(id)}`;

export const leaveRecord = () => location.replace(`#/${route().view}`);

const TOAST_MS = 6000;
export const toast = el("div", { class: "toast", role: "status" });
let timer: ReturnType<typeof setTimeout> | undefined;

export function announce(message: string): void {
  fill(toast, el("p", {}, message));
  clearTimeout(timer);
  timer = setTimeout(() => fill(toast), TOAST_MS);
}

/** After a write. `counts` is for a view that has already brought itself up to date. */
export const changed = (what: "store" | "counts" = "store") => dispatchEvent(new Event(`${what}-changed`));
