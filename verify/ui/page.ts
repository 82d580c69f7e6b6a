// The verifier's page: from the form to the library, and from its verdict back to the reader.
import { verdictOfError } from "../core/problem.js";
import { unwrapped } from "../key-text.js";
import { cancelRequestsOn } from "../solana/http.js";
import { type Verdict, verify } from "./library.js";
import { chosenNetwork, field, foldedInUse, readForm, type Watch } from "./page-form.js";
import { toSave, watchReading } from "./page-saved.js";
import { button, drawVerdict, element } from "./page-verdict.js";
import { inPageWords } from "./page-words.js";

let running: AbortController | undefined;

function show(status: string | undefined, ...children: HTMLElement[]): void {
  const box = field("verdict");
  if (status) box.dataset.status = status;
  else delete box.dataset.status;
  box.replaceChildren(...children);
}

function endCheck(): void {
  running?.abort();
  running = undefined;
  field("fields").disabled = false;
}

/** A verdict must never stand beside inputs other than those that it is about, nor a field be read unseen. */
function onChange(): void {
  endCheck();
  show(undefined);
  field("folder-fields").hidden = field("place").value !== "folder";
  field("network-fields").hidden = !chosenNetwork();
  field("in-use").textContent = foldedInUse() > 0 ? ` (${foldedInUse()} in use)` : "";
}

function cancel(): void {
  endCheck();
  show(undefined, element("p", "The check was cancelled, and proves nothing."));
  field("verify").focus();
}

async function verdictOfForm(watch: Watch): Promise<Verdict> {
  try {
    return await verify(field("key").value, readForm(watch));
  } catch (error) {
    return verdictOfError(error);
  }
}

async function check(): Promise<void> {
  running = new AbortController();
  const { signal } = running;
  const cancelButton = button("Cancel", cancel);
  show(undefined, element("p", "Checking…"), cancelButton);
  cancelButton.focus();
  field("fields").disabled = true;
  cancelRequestsOn(signal);
  const { watch, read } = watchReading(signal);
  const verdict = inPageWords(await verdictOfForm(watch));
  if (signal.aborted) return;
  endCheck();
  show(verdict.status, ...drawVerdict(toSave(verdict, unwrapped(field("key").value), read(), new Date())));
  field("verdict").focus({ preventScroll: true });
  field("verdict").scrollIntoView({ block: "start" });
}

field("form").addEventListener("submit", async (event) => {
  event.preventDefault();
  await check();
});
field("form").addEventListener("input", onChange);
// A browser may put back a form's values after Back, and files may have changed meanwhile.
window.addEventListener("pageshow", onChange);
field("place").addEventListener("change", () => {
  field("rpc").value = chosenNetwork()?.rpc ?? "";
  field("gateway").value = chosenNetwork()?.gateways.join("\n") ?? "";
  onChange();
});
// A folder that was given is never passed over.
field("folder").addEventListener("input", () => {
  field("place").value = "folder";
});
for (const chooser of document.querySelectorAll<HTMLInputElement>("input[type=file]")) {
  // A path that is chosen again counts as no change, although its file may be another by now.
  chooser.addEventListener("click", () => {
    chooser.value = "";
    onChange();
  });
  chooser.addEventListener("cancel", onChange);
}

/** Anywhere but on another chooser. Left to the browser, a dropped page would open in place of this one. */
const isDropToCheck = ({ dataTransfer, target }: DragEvent) =>
  Boolean(dataTransfer?.types.includes("Files")) &&
  !(target instanceof Element && target.matches("[type=file]:enabled:not(#file)"));

window.addEventListener("dragover", (event) => {
  if (isDropToCheck(event)) event.preventDefault();
  document.body.classList.toggle("dragging", isDropToCheck(event));
});
window.addEventListener("dragleave", () => document.body.classList.remove("dragging"));
window.addEventListener("drop", (event) => {
  document.body.classList.remove("dragging");
  if (!isDropToCheck(event)) return;
  event.preventDefault();
  field("file").files = event.dataTransfer?.files ?? null;
  onChange();
  field(field("key").value ? "verify" : "key").focus();
});
