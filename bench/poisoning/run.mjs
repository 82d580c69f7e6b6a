import * as library from "../../dist/index.js";
import { GATES, runSuite } from "./suite.mjs";
import "../own-state.mjs";

const HEADINGS = {
  attack: "Attacks that the gate is meant to stop",
  beyond: "Attacks that it cannot stop",
  control: "Harmless controls",
};

const { rows, verified } = await runSuite(library);
const gates = Object.keys(GATES);
for (const [group, heading] of Object.entries(HEADINGS)) {
  const own = rows.filter((row) => row.group === group);
  const total = (of) => own.reduce((sum, row) => sum + of(row), 0);
  console.log(`\n| ${heading} | Cases | ${gates.map((gate) => `Served, gate ${gate}`).join(" | ")} |`);
  console.log(`|---${"|--:".repeat(gates.length + 1)}|`);
  for (const { name, cases, served } of own) console.log(`| ${[name, cases, ...Object.values(served)].join(" | ")} |`);
  console.log(
    `| all | ${[total((row) => row.cases), ...gates.map((gate) => total((row) => row.served[gate]))].join(" | ")} |`,
  );
}
console.log(`\nThe store ${verified ? "verifies" : "DOES NOT verify"} afterwards.`);
process.exitCode = verified ? 0 : 1;
