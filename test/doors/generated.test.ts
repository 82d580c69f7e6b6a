// `npm run generate` runs this file to write the generated files. Any other run fails if they are out of date.
// @module-tag slow
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { afterAll, expect, test } from "vitest";
import { openProject } from "../../scripts/generate/compiler.mjs";
import { pythonModules } from "../../scripts/generate/python.mjs";
import { resultSchemas, schemaFile } from "../../scripts/generate/results.mjs";
import { openApiDocument } from "../../src/http/openapi.js";

const { compiler, snapshot, project } = openProject();
afterAll(() => compiler.close());

test("the generated files are as `npm run generate` writes them", async () => {
  const schemas = resultSchemas(project);
  const { types, methods } = pythonModules(openApiDocument(schemas));
  await expect(schemaFile(schemas)).toMatchFileSnapshot(resolve("generated/results.json"));
  await expect(types).toMatchFileSnapshot(resolve("clients/python/memseal/types.py"));
  await expect(methods).toMatchFileSnapshot(resolve("clients/python/memseal/_operations.py"));
});

/** What the generator makes of a `Stats` that has one more field. */
function withField(field) {
  const file = resolve("src/records/list.ts");
  const edited = readFileSync(file, "utf8").replace("interface Stats {", `interface Stats {\n${field};`);
  let schemas;
  compiler.runWithTemporaryFileUpdate(snapshot, file, edited, (changed) => {
    schemas = resultSchemas(changed.getProjects()[0]);
  });
  return schemas;
}

test("a new field of a result reaches OpenAPI and Python", () => {
  const document = openApiDocument(withField("/** The first day. */ oldestDay?: string | null"));
  expect(document.components.schemas.Stats.properties.oldest_day).toEqual({
    description: "The first day.",
    anyOf: [{ type: "null" }, { type: "string" }],
  });
  expect(pythonModules(document).types).toContain("    oldest_day: NotRequired[None | str]\n");
});

test.each([
  ["keys that the doors would respell", "byScope: Record<string, number>", /^Stats.by_scope .* its keys are data/],
  ["no type", "extra: unknown", /^Stats.extra .* give it a type/],
  ["a type that is not JSON", "names: Set<string>", /^Stats.names .* is not JSON/],
  ["keys that the doors would not respell", "body: { inUse: number }", /^Stats.body .* its keys are ours/],
])("a field with %s is refused by name", (_, field, message) => {
  expect(() => withField(field)).toThrow(message);
});
