// The peak memory of each command that reads or rewrites the whole store.
import { copyFileSync, mkdtempSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { runNode } from "./child.mjs";

// The bundles that the backup names have been deleted, to save room.
const recoveredIn = (folder) => [
  "--accept-older",
  "--db",
  join(folder, "recovered.db"),
  "--keyring",
  join(folder, "recovered.db.key"),
];

/** Those in one step run together. Each step leaves the store to the next. */
const stepsIn = (folder) => [
  [["stats"], ["value-by-cohort"]],
  [["supersession-report"], ["export"]],
  [["check-attribution"], ["contradictions", "--limit", "1000000"]],
  [["doctor"], ["governance-report"]],
  [["repair"], ["backup", join(folder, "backup"), "--keys-to", join(folder, "keys")]],
  [["reindex"], ["recover", join(folder, "backup"), "--keys", join(folder, "keys"), ...recoveredIn(folder)]],
  [["consolidate"]],
  [["apply-retention", "30", "--yes"]],
  [["capacity", "990000"]],
  [["retract-lineage", "feed-3"]],
  [["trust", "slash", "--source", "feed-4"]],
  [["forget", "--subject", "person-7", "--yes"]],
  [["rekey", "--keep-passphrase"]],
];

/** The last leaves the store empty. */
const endIn = (folder) => {
  const provider = `file:${join(folder, "provider")}`;
  return [
    [["rekey", "--new-key-provider", provider]],
    [["shred", "--keep-days", "0", "--key-provider", provider]],
    [["panic", "--confirm", "forget everything", "--key-provider", provider]],
  ];
};

const nameOf = ([name, next]) =>
  name === "trust" || next === "--subject" || next === "--new-key-provider" ? `${name} ${next}` : name;

/** Two may share the cores, so their time is CPU time. */
async function measure(row, name, args) {
  // `doctor` finds fault with a store that has no passphrase.
  const { cpuSeconds, megabytes } = await runNode(args, { keepOutput: false, mayFindFault: args.includes("doctor") });
  row(name, { unit: "s of CPU", ours: cpuSeconds, megabytes });
}

/** A store that is under a key provider has no keyring file. */
const fitted = (args) => (args.includes("--key-provider") ? args.toSpliced(args.indexOf("--keyring"), 2) : args);

async function measureSteps({ command, row }, steps) {
  for (const step of steps) await Promise.all(step.map((args) => measure(row, nameOf(args), fitted(command(...args)))));
}

/** Erases a tenth of the records, in requests of `inEach`, and measures the documents that tell of it and their checks. */
async function measureDocuments({ folder, size, command, row }, inEach) {
  const dist = dirname(command()[0]);
  const [total, eraser] = [Math.ceil(size / 10), join(dist, "erase-many.mjs")];
  const entryPoints = [fileURLToPath(new URL("erase-many.mjs", import.meta.url))];
  await build({ entryPoints, outfile: eraser, bundle: true, packages: "external", platform: "node", format: "esm" });
  const requestId = `IN-EACH-${inEach}`;
  await runNode([eraser, join(folder, "memory.db"), requestId, String(total), String(inEach)]);
  rmSync(eraser);

  const anchors = join(folder, `anchors-${inEach}`);
  await runNode(command("l3", "--to", anchors));
  const verifier = [join(dist, "l3-verify.js"), (await runNode(command("identity"))).output.trim()];
  const named = (work) => `${work}, ${total / inEach} × ${inEach} erased`;
  await measure(row, named("doctor"), command("doctor"));
  await measure(row, named("report as text"), command("governance-report"));
  await measure(row, named("report.csv"), command("governance-report", "--out", join(folder, "report.csv")));
  for (const name of ["report.json", "report.html", "certificate.json", "certificate.html"]) {
    const file = join(folder, name);
    const asked = name.startsWith("report") ? ["governance-report"] : ["prove", "--request-id", requestId];
    await measure(row, named(name), command(...asked, "--out", file));
    await measure(row, "  l3-verify --file", [...verifier, "--file", file]);
    await measure(row, "  the same, with --from", [...verifier, "--file", file, "--from", anchors]);
    rmSync(file);
  }
  rmSync(anchors, { recursive: true });
}

export async function measureWholeStoreCommands(tools) {
  const { folder, size } = tools;
  // A report tells of every erasure so far, so each shape has a copy of the store to itself.
  for (const inEach of [Math.ceil(size / 10), 1]) await onCopy(tools, (copy) => measureDocuments(copy, inEach));
  await measureSteps(tools, [...stepsIn(folder), ...endIn(folder)]);
}

async function onCopy({ folder, command, ...tools }, use) {
  const copy = mkdtempSync(join(folder, "copy-"));
  for (const name of ["memory.db", "memory.db.key"]) copyFileSync(join(folder, name), join(copy, name));
  const onIt = (...args) =>
    command(...args).map((arg) => arg.replace(join(folder, "memory.db"), join(copy, "memory.db")));
  await use({ ...tools, folder: copy, command: onIt });
  rmSync(copy, { recursive: true });
}
