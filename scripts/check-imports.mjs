// Enforces the map in docs/contributing.md. Takes the project's root as its argument, or the current folder.
import { readdirSync, readFileSync } from "node:fs";
import { posix, sep } from "node:path";

process.chdir(process.argv[2] ?? ".");

const MOST_FILES_IN_A_FOLDER = 30;
const TOP_MAY_IMPORT = {
  base: [],
  verify: [],
  keys: ["base"],
  anchor: ["base", "keys", "verify"],
  src: ["base", "keys", "verify", "anchor"],
};
/** A room of src/ imports from its own row and those above. */
const ROOM_ROWS = [
  ["ledger", "guard"],
  ["store"],
  ["search"],
  ["operations", "records"],
  ["trust"],
  ["recall"],
  ["sleep"],
  ["audit", "l3"],
  ["custody", "memory"],
  ["workflows", "notes", "migrate"],
  ["doors"],
  ["adapters", "mcp", "http", "viewer"],
  ["cli", "index.ts"],
];
const VERIFIER_MAY_IMPORT = {
  core: [],
  log: ["core"],
  solana: ["core", "log"],
  documents: ["core", "log"],
  monitor: ["core", "log"],
  time: ["core", "log"],
};

const ASN1 = ["pkijs", "asn1js"];

const under = (file, ...places) => places.some((place) => file.startsWith(place));
const isData = (file) => file.endsWith(".json");
const partOf = (file, depth) => file.split("/")[depth];
const rowOf = (file) => ROOM_ROWS.findIndex((row) => row.includes(partOf(file, 1)));
const KEY_HOLDERS = ["src/store/", "src/custody/", "src/audit/", "src/l3/", "src/memory/open.ts"];
const ON_THE_FACADE = ["workflows", "notes", "migrate", "adapters", "doors", "mcp", "http", "viewer"];

/** What each rule forbids. `target` is a file from the root or a package, and `names` are what is taken from it. */
const RULES = {
  "SQL stays in src/store": ({ file, target, names }) =>
    !under(file, "src/store/") &&
    (target === "better-sqlite3" ||
      target === "src/store/sqlite/sql.ts" ||
      names.some((name) => name.startsWith("connect"))),
  "outside src/store, the log is reached only through a Reader or a Writer": ({ file, target, names }) =>
    !under(file, "src/store/") &&
    (target === "src/store/apply.ts" ||
      (under(target, "src/store/") && names.some((name) => ["partsOf", "PARTS", "Parts", "*"].includes(name)))),
  [`keys stay in ${KEY_HOLDERS.join(", ")}`]: ({ file, target, names }) =>
    under(file, "src/") &&
    !under(file, ...KEY_HOLDERS) &&
    // A `Seal` is two hashes, and holds no key.
    names.join() !== "type,Seal" &&
    (names.includes("custodyOf") || under(target, "keys/keyring", "keys/seal", "src/store/keys/custody")),
  "this room stands on the facade": ({ file, target, names }) =>
    ON_THE_FACADE.includes(partOf(file, 1)) &&
    (under(target, "src/store/") ||
      (target === "src/records/context.ts" && names.some((name) => ["read", "commit"].includes(name)))),
  "the verifier uses only noble and scure, and Node only in its command": ({ file, target, isPackage }) =>
    under(file, "verify/") &&
    isPackage &&
    !under(target, "@noble/", "@scure/", ...ASN1) &&
    !under(file, "verify/ui/command"),
  "ASN.1 is for timestamps alone": ({ file, target }) =>
    ASN1.includes(target) && !under(file, "verify/time/", "anchor/time/tokens.ts"),
  "imports run one way between the top folders": ({ file, target, isPackage }) =>
    !isPackage && !isData(target) && ![partOf(file, 0), ...TOP_MAY_IMPORT[partOf(file, 0)]].includes(partOf(target, 0)),
  "imports run one way between the rooms": ({ file, target }) =>
    under(file, "src/") && under(target, "src/") && (rowOf(target) < 0 || rowOf(target) > rowOf(file)),
  "imports run one way within the verifier": ({ file, target }) => {
    const allowed = under(file, "verify/") && under(target, "verify/") && VERIFIER_MAY_IMPORT[partOf(file, 1)];
    return allowed && ![partOf(file, 1), ...allowed].includes(partOf(target, 1));
  },
};

function importsOf(file) {
  const statements = /^(?:import|export) (?:([^;"]*) from )?"([^"]+)"(?: with \{.*\})?;|\bimport\("([^"]+)"\)/gm;
  return Array.from(readFileSync(file, "utf8").matchAll(statements), ([, clause = "*", fixed, lazy]) => {
    const specifier = fixed ?? lazy;
    const isPackage = !specifier.startsWith(".");
    const target = isPackage ? specifier : posix.join(posix.dirname(file), specifier).replace(/\.js$/, ".ts");
    return { file, target, isPackage, names: clause.match(/\w+|\*/g) ?? [] };
  });
}

/** Types count too: a reader must follow them as well. */
function circlesIn(imports) {
  const circles = [];
  const done = new Set();
  const visit = (file, path) => {
    if (path.includes(file)) circles.push([...path.slice(path.indexOf(file)), file].join(" > "));
    if (path.includes(file) || done.has(file)) return;
    for (const { target } of imports.get(file) ?? []) visit(target, [...path, file]);
    done.add(file);
  };
  for (const file of imports.keys()) visit(file, []);
  return circles.map((circle) => `a circle of imports: ${circle}`);
}

function crowdedAmong(files) {
  const counts = new Map();
  for (const folder of files.map(posix.dirname)) counts.set(folder, (counts.get(folder) ?? 0) + 1);
  return [...counts]
    .filter(([, count]) => count > MOST_FILES_IN_A_FOLDER)
    .map(([folder, count]) => `${folder} has ${count} files`);
}

const filesUnder = (top) =>
  readdirSync(top, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => posix.join(parentPath.replaceAll(sep, "/"), name));

const files = Object.keys(TOP_MAY_IMPORT).flatMap(filesUnder);
const imports = new Map(files.filter((file) => file.endsWith(".ts")).map((file) => [file, importsOf(file)]));
const all = [...imports.values()].flat();
const broken = all.flatMap((one) =>
  Object.entries(RULES).flatMap(([rule, forbids]) =>
    forbids(one) ? `${one.file} imports ${one.target}: ${rule}` : [],
  ),
);
const faults = [...broken, ...circlesIn(imports), ...crowdedAmong([...files, ...filesUnder("test")])];
console.log([...faults, `${all.length} imports checked, ${faults.length} faults`].join("\n"));
process.exitCode = faults.length > 0 ? 1 : 0;
