// The page's form, read as the library's options.
import { badUsage } from "../core/problem.js";
import { NETWORKS } from "../solana/networks.js";
import type { VerifyOptions } from "./library.js";

export const field = (id: string) => document.getElementById(id) as HTMLInputElement;
export const chosenNetwork = () => Object.values(NETWORKS).find(({ name }) => name === field("place").value);

/** A field that was left empty is an option that was not given. */
const ifAny = <Item>(items: Item[]) => (items.length > 0 ? items : undefined);
const linesOf = (id: string) => ifAny(field(id).value.split(/\s+/).filter(Boolean));

/** Stands in for a chosen file during one check. `role` is the id of its field. */
export type Watch = (file: File, role: string) => File;

export function readForm(watch: Watch): VerifyOptions {
  const filesOf = (id: string) => ifAny([...(field(id).files ?? [])].map((file) => watch(file, id)));
  const network = chosenNetwork();
  const files = filesOf("file");
  const follow = field("follow").checked || undefined;
  // With no files in it, the folder is still where the anchors should have been.
  const folder = field("place").value === "folder" ? (filesOf("folder") ?? []).sort(byName) : undefined;
  if (!network && !files && !folder?.length) throw badUsage("Choose a file to check, or say where the anchors are.");
  if (!field("key").value.trim()) throw badUsage("Paste the verifier key. It is never taken from the file.");
  const quorum = field("quorum").value.trim();
  const options = {
    from: folder && follow ? eachFolderOf(folder) : folder,
    ...(network && { network: network.name, rpc: linesOf("rpc"), gateway: linesOf("gateway") }),
    files,
    since: filesOf("since")?.[0],
    tsaCert: filesOf("tsa-cert"),
    witness: linesOf("witnesses"),
    quorum: quorum ? Number(quorum) : undefined,
    sourceKey: linesOf("source-key")?.map((content) => ({ name: "A line of --source-key", content })),
    input: filesOf("input")?.[0],
    output: filesOf("output")?.[0],
    entry: filesOf("entry")?.[0],
    follow,
  };
  return Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined));
}

const byName = (a: File, b: File) => (a.name < b.name ? -1 : 1);

/** A chooser takes one folder, so the logs of a line of successors are given as the folders inside it. */
function eachFolderOf(files: File[]) {
  const folders = new Map<string, { name: string; content: File }[]>();
  for (const file of files) {
    const path = file.webkitRelativePath.slice(0, -file.name.length);
    if (!folders.has(path)) folders.set(path, []);
    folders.get(path)?.push({ name: file.name, content: file });
  }
  return [...folders.values()];
}

/** What is folded away still counts, so its number is shown. */
export function foldedInUse(): number {
  const folded = [...field("more").querySelectorAll<HTMLInputElement>("input, textarea")];
  return folded.filter(({ type, checked, value }) => (type === "checkbox" ? checked : value.trim())).length;
}
