import { forgetInput, forgetSubjectInput, forgetWhereInput } from "../records/forget/forget.js";
import { operation } from "./operation.js";

export const forget = operation({
  name: "forget",
  summary: "Destroy the keys of records, for good",
  roles: [],
  effect: "destructive",
  input: forgetInput,
  run: (memory, { ids, ...options }) => memory.forget(ids, options),
});

export const forgetWhere = operation({
  name: "forget_where",
  summary: "Destroy the keys of the records that meet conditions, for good",
  roles: [],
  effect: "destructive",
  input: forgetWhereInput,
  run: (memory, { where, ...options }) => memory.forget({ where }, options),
});

export const forgetSubject = operation({
  name: "forget_subject",
  summary: "Destroy the keys of all that is about or by a subject, for good",
  roles: [],
  effect: "destructive",
  input: forgetSubjectInput,
  run: (memory, { subject, ...options }) => memory.forgetSubject(subject, options),
});
