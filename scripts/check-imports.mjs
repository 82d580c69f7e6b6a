// Enforces the map in docs/contributing.md: imports run one way, and SQL stays in src/store.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, sep } from "node:path";

const ROOM_ROWS = [
  ["ledger"],
  ["store"],
  ["search", "guard"],
  ["records", "recall", "operations"],
  ["trust", "sleep", "audit"],
  ["custody", "l3", "memory"],
  ["workflows", "notes", "migrate", "adapters"],
  ["doors"],
  ["cli", "mcp", "http", "viewer"],
];
const FOLDER_MAY_IMPORT = {
  base: [],
  keys: ["base"],
  verify: [],
  anchor: ["base", "keys", "verify"],
  src: ["base", "keys", "verify", "anchor"],
};
const FACADE_ONLY = ["workflows", "notes", "migrate", "adapters"];
const VERIFIER_PACKAGES = /^@(noble|scure)\//;
const VERIFIER_COMMAND = "verify/ui/command";

const rowOf = (room) => ROOM_ROWS.findIndex((row) => row.includes(room));

function packageFault(file, name) {
  if (name === "better-sqlite3" && !file.startsWith("src/store/")) return "SQL lives in src/store alone";
  if (file.startsWith("verify/") && !VERIFIER_PACKAGES.test(name) && !file.startsWith(VERIFIER_COMMAND)) {
    return "the verifier imports only noble and scure";
  }
}

function fileFault(file, target) {
  const [folder, room] = file.split("/");
  const [targetFolder, targetRoom] = target.split("/");
  if (target.endsWith(".json") || file === "src/index.ts") return;
  if (folder === "src" && rowOf(room) < 0) return `${room} is not a known room`;
  if (FACADE_ONLY.includes(room) && targetRoom === "store") {
    return `${room} stands on the facade alone`;
  }
  if (folder !== targetFolder) {
    return FOLDER_MAY_IMPORT[folder].includes(targetFolder) ? undefined : `${folder}/ may not import ${targetFolder}/`;
  }
  if (folder !== "src" || room === targetRoom) return;
  // The command line starts the other doors, and the viewer is served through the HTTP one.
  const startsDoor = room === "cli" || (["viewer", "mcp"].includes(room) && targetRoom === "http");
  const row = rowOf(targetRoom);
  // A feature's operations are part of the facade, and may join it with the features above.
  const ownRow = file.endsWith("/operations.ts") ? Math.max(rowOf(room), rowOf("memory")) : rowOf(room);
  if (row < 0 || (row > ownRow && !startsDoor)) return `${room} may not import ${targetRoom}`;
}

const faults = [];
let checked = 0;
for (const folder of Object.keys(FOLDER_MAY_IMPORT)) {
  for (const name of readdirSync(folder, { recursive: true }).filter((path) => path.endsWith(".ts"))) {
    const file = join(folder, name).replaceAll(sep, "/");
    const imports = /(?:^\s*(?:import|export|\}).*\bfrom |^import |\bimport\()"([^"]+)"/gm;
    for (const [, specifier] of readFileSync(file, "utf8").matchAll(imports)) {
      const fault = specifier.startsWith(".")
        ? fileFault(file, join(dirname(file), specifier).replaceAll(sep, "/"))
        : packageFault(file, specifier);
      if (fault) faults.push(`${file} imports ${specifier}: ${fault}`);
      checked++;
    }
  }
}
console.log([...faults, `${checked} imports checked, ${faults.length} against the rules`].join("\n"));
process.exitCode = faults.length > 0 ? 1 : 0;
