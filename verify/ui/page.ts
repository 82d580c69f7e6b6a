// The verifier page: from the form to `check`, and from its verdict to text nodes.
import { type CheckRequest, check } from "../check.js";
import { badUsage, unusable } from "../core/problem.js";
import { parseQuorum } from "../core/witness.js";
import { type InputFile, isBundleName } from "../log/folder.js";
import type { CheckVerdict } from "../log/verify.js";
import { endpointsOf, NETWORKS } from "../solana/networks.js";
import { outlineOf, verdictOfError } from "./outline.js";

const field = (id: string) => document.getElementById(id) as HTMLInputElement;
const linesOf = (id: string) => field(id).value.split(/\s+/).filter(Boolean);
const filesOf = (id: string) => [...(field(id).files ?? [])];
const chosenNetwork = () => Object.values(NETWORKS).find(({ name }) => name === field("place").value);

function element(tag: string, ...children: (Node | string)[]): HTMLElement {
  const node = document.createElement(tag);
  node.append(...children);
  return node;
}

function inputFile(file: File): InputFile {
  const unreadable = () => Promise.reject(unusable("bad_path", `Cannot read ${file.name}. Choose it again.`));
  return {
    name: file.name,
    size: file.size,
    read: () => file.arrayBuffer().then((b) => new Uint8Array(b), unreadable),
  };
}

const fileOf = (id: string) => filesOf(id).map(inputFile)[0];

/** A browser lists the files of subfolders too, and the command does not read those. */
const isBundleAtTop = (file: File) => isBundleName(file.name) && file.webkitRelativePath.split("/").length <= 2;

function readForm(): CheckRequest {
  const network = chosenNetwork();
  const inFolder = field("place").value === "folder";
  const file = fileOf("file");
  const folder = inFolder ? filesOf("folder") : [];
  if (!network && !file && folder.length === 0) throw badUsage("Choose a folder, a network or a file.");
  const bundles = folder.filter(isBundleAtTop);
  const [witnesses, needed] = [linesOf("witnesses"), field("quorum").value];
  return {
    key: field("key").value,
    // With no files in it, the folder is still where the anchors should have been.
    folder: inFolder ? bundles.sort((a, b) => (a.name < b.name ? -1 : 1)).map(inputFile) : undefined,
    network: network && endpointsOf(network.name, linesOf("rpc"), linesOf("gateway")),
    quorum: witnesses.length > 0 || needed ? parseQuorum(witnesses, needed ? Number(needed) : undefined) : undefined,
    file,
    since: fileOf("since"),
    entry: fileOf("entry"),
  };
}

function show(status: string | undefined, ...children: HTMLElement[]): void {
  const box = field("verdict");
  if (status) box.dataset.status = status;
  else delete box.dataset.status;
  box.replaceChildren(...children);
}

function showVerdict(verdict: CheckVerdict): void {
  const { headline, sections } = outlineOf(verdict);
  const parts = sections.flatMap(({ title, items, verbatim }) => [
    element("h3", title),
    element(verbatim ? "div" : "ul", ...items.map((item) => element(verbatim ? "pre" : "li", item))),
  ]);
  show(verdict.status, element("h2", headline), ...parts);
  field("verdict").scrollIntoView({ block: "nearest" });
}

function showPlace(): void {
  field("folder-fields").hidden = field("place").value !== "folder";
  field("network-fields").hidden = !chosenNetwork();
}

field("place").addEventListener("change", () => {
  field("rpc").value = chosenNetwork()?.rpc ?? "";
  field("gateway").value = chosenNetwork()?.gateways.join("\n") ?? "";
  showPlace();
});
// A verdict must never stand beside inputs other than those that it is about.
field("form").addEventListener("input", () => show(undefined));
// A browser may put back a form's values after Back, and files may have changed meanwhile.
window.addEventListener("pageshow", () => {
  showPlace();
  show(undefined);
});
for (const chooser of document.querySelectorAll<HTMLInputElement>("input[type=file]")) {
  // A path that is chosen again counts as no change, although its file may be another by now.
  chooser.addEventListener("click", () => {
    chooser.value = "";
    show(undefined);
  });
  chooser.addEventListener("cancel", () => show(undefined));
}
field("form").addEventListener("submit", async (event) => {
  event.preventDefault();
  show(undefined, element("p", "Checking…"));
  field("fields").disabled = true;
  try {
    showVerdict(await check(readForm()));
  } catch (error) {
    showVerdict(verdictOfError(error));
  }
  field("fields").disabled = false;
});
