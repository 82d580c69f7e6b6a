import { idInput } from "../memory/records.js";
import { rejectInput } from "../memory/review.js";
import { scopeInput } from "../memory/scope.js";
import { operation } from "./operation.js";

export const review = operation({
  name: "review",
  summary: "List the agents' writes that wait for approval",
  roles: [],
  effect: "read",
  input: scopeInput,
  run: (memory, input) => memory.review.list(input),
});

export const approve = operation({
  name: "approve",
  summary: "Admit a held write, or grant a request to archive",
  roles: [],
  effect: "write",
  input: idInput,
  run: (memory, { id }) => memory.review.approve(id),
});

export const reject = operation({
  name: "reject",
  summary: "Turn a held write down",
  roles: [],
  effect: "write",
  input: rejectInput,
  run: (memory, { id, ...options }) => memory.review.reject(id, options),
});
