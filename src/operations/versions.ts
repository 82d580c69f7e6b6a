import { correctInput } from "../records/correct.js";
import { operation } from "./operation.js";

export const correct = operation({
  name: "correct",
  summary: "Replace a wrong record, and invalidate all that derives from it",
  roles: ["agent"],
  effect: "write",
  input: correctInput,
  run: (memory, { id, text, ...options }) => memory.correct(id, text, options),
});
