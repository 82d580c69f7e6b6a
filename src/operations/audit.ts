import { reportInput } from "../audit/report.js";
import { operation } from "./operation.js";

export const governanceReport = operation({
  name: "governance_report",
  summary: "Give a signed account of every erasure, which a stranger can check",
  roles: ["auditor"],
  effect: "read",
  input: reportInput,
  run: (memory, input) => memory.governanceReport(input),
});
