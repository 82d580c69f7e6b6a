// LangGraph's rules for filters and namespace patterns, which it does not export.
import type { Item, ListNamespacesOperation, MatchCondition } from "@langchain/langgraph-checkpoint";

const includes = (list: unknown, value: unknown) => Array.isArray(list) && list.includes(value);

const OPERATORS = new Map<string, (value: unknown, operand: unknown) => boolean>([
  ["$eq", (value, operand) => value === operand],
  ["$ne", (value, operand) => value !== operand],
  ["$gt", (value, operand) => Number(value) > Number(operand)],
  ["$gte", (value, operand) => Number(value) >= Number(operand)],
  ["$lt", (value, operand) => Number(value) < Number(operand)],
  ["$lte", (value, operand) => Number(value) <= Number(operand)],
  ["$in", (value, operand) => includes(operand, value)],
  ["$nin", (value, operand) => !includes(operand, value)],
]);

function meets(value: unknown, condition: unknown): boolean {
  if (typeof condition !== "object" || condition === null) return value === condition;
  return Object.entries(condition).every(([operator, operand]) => OPERATORS.get(operator)?.(value, operand));
}

export const passes = ({ value }: Item, filter: Record<string, unknown> = {}) =>
  Object.entries(filter).every(([field, condition]) => meets(value[field], condition));

function fits(namespace: string[], { matchType, path }: MatchCondition): boolean {
  const start = matchType === "prefix" ? 0 : namespace.length - path.length;
  return path.length <= namespace.length && path.every((label, at) => label === "*" || label === namespace[start + at]);
}

/** The labels that each namespace asked for begins with. */
export function fixedPrefixOf({ matchConditions = [] }: ListNamespacesOperation): string[] {
  const path = matchConditions.find(({ matchType }) => matchType === "prefix")?.path ?? [];
  return path.includes("*") ? path.slice(0, path.indexOf("*")) : path;
}

export function selectNamespaces(all: string[][], operation: ListNamespacesOperation): string[][] {
  const { matchConditions = [], maxDepth, offset = 0, limit = Infinity } = operation;
  // No label can hold a colon.
  const paths = all
    .filter((namespace) => matchConditions.every((condition) => fits(namespace, condition)))
    .map((namespace) => namespace.slice(0, maxDepth).join(":"));
  return [...new Set(paths)]
    .sort((left, right) => left.localeCompare(right))
    .slice(offset, offset + limit)
    .map((path) => path.split(":"));
}
