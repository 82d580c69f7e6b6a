import { dayOf } from "../ledger/entry.js";
import { openRequests, standingNow } from "../records/requests/register.js";
import { DAY_MS } from "../search/document.js";
import { type Check, counted, ok, warning } from "./finding.js";

const NEARLY_DUE_DAYS = 7;

export const requests: Check = ({ store }) => {
  const open = openRequests(store).map((request) => standingNow(store, request));
  const soon = dayOf(store.now() + NEARLY_DUE_DAYS * DAY_MS);
  const pressing = open
    .flatMap(({ request_id: id, due_by: due, timing }) => (due !== null && due <= soon ? { id, due, timing } : []))
    .sort((a, b) => a.due.localeCompare(b.due));
  const [first] = pressing;
  if (!first) return ok(`No open request is due within ${NEARLY_DUE_DAYS} days. Open: ${open.length}.`);
  const overdue = pressing.filter(({ timing }) => timing === "late").length;
  const counts = [
    overdue > 0 && `${counted(overdue, "request is", "requests are")} overdue.`,
    pressing.length > overdue &&
      `${counted(pressing.length - overdue, "request is", "requests are")} due within ${NEARLY_DUE_DAYS} days.`,
  ];
  return warning(
    `${counts.filter(Boolean).join(" ")} The first is ${JSON.stringify(first.id)}, due by ${first.due} (UTC).`,
    "See `memseal request list --open`. Carry each out and close it, refuse it, or extend it within its first month.",
  );
};
