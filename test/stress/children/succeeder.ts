// Succeeds a store, and kills itself at its `fatal`th commit or change of a file.
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { openMemory } from "../../../src/index.js";
import { Sql } from "../../../src/store/sqlite/sql.js";
import { input } from "./talk.js";

const { path, options, fatal } = input();
const memory = await openMemory({ path, keyring: `${path}.key` });

let passed = 0;
function watch(holder, method, isMoment = (_first) => true) {
  const original = holder[method];
  holder[method] = function (...given) {
    const result = original.apply(this, given);
    if (isMoment(given[0]) && ++passed === fatal) process.kill(process.pid, "SIGKILL");
    return result;
  };
}
for (const verb of ["rename", "link"]) watch(fs, `${verb}Sync`);
syncBuiltinESMExports();
watch(Sql.prototype, "run", (source) => source === "COMMIT");

await memory.keys.succeed(options);
await memory.close();
