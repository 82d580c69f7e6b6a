// Holds the real result of every operation against the schema that the OpenAPI document gives it.
// @module-tag slow
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Ajv2020 } from "ajv/dist/2020.js";
import { afterAll, beforeAll, expect, test } from "vitest";
import { toWire } from "../../src/doors/wire.js";
import { apiRoutes } from "../../src/http/api.js";
import { openApiDocument } from "../../src/http/openapi.js";
import { tempMemory } from "../support/memory.js";
import { realReplies, USERS_JSON } from "./replies.js";
import { SCOPE } from "./samples.js";

const { paths, components } = openApiDocument();
const schemaOf = (response) => response.content["application/json"].schema;
const RESULTS = Object.fromEntries(
  Object.values(paths).flatMap(({ post }) => (post ? [[post.operationId, schemaOf(post.responses[200])]] : [])),
);

const validator = new Ajv2020({ keywords: ["components"] });
function faultsIn(value, schema) {
  const validate = validator.compile({ ...schema, components });
  return validate(value) ? [] : validate.errors;
}

const folder = mkdtempSync(join(tmpdir(), "memseal-"));
let replies;
beforeAll(async () => {
  replies = await realReplies(folder);
});
afterAll(() => rmSync(folder, { recursive: true }));

const resultsOf = (name) => replies[name].map(({ result }) => result);

test.each(Object.keys(RESULTS))("what %s gives fits its schema", (name) => {
  const results = resultsOf(name);
  // An empty list would fit whatever its items were said to be.
  expect(results.flat().length).toBeGreaterThan(0);
  expect(faultsIn(results, { type: "array", items: RESULTS[name] })).toEqual([]);
});

test("the caller's description and an error fit theirs", async () => {
  const token = "t".repeat(16);
  const routes = apiRoutes((await tempMemory()).memory, [{ role: "agent", token }]);
  const ask = async (headers) => (await routes.request("/v1", { headers })).json();
  const caller = await ask({ authorization: `Bearer ${token}` });
  expect(faultsIn(caller, schemaOf(paths["/v1"].get.responses[200]))).toEqual([]);
  expect(faultsIn(await ask({}), schemaOf(components.responses.Failure))).toEqual([]);
});

test("a member that is unknown, missing or of another type does not fit", () => {
  const [record] = resultsOf("get");
  const keywordsFor = (change) => faultsIn({ ...record, ...change }, RESULTS.get).map(({ keyword }) => keyword);
  expect(keywordsFor({ recordedAt: record.recorded_at })).toEqual(["additionalProperties"]);
  expect(keywordsFor({ text: undefined })).toEqual(["required"]);
  expect(keywordsFor({ tags: [1] })).toEqual(["type"]);
  expect(keywordsFor({ status: "gone" })).toEqual(["enum"]);
});

test("no schema leaves a value open, except for users' JSON and a disclosed body", () => {
  function openPlaces(schema, path) {
    if (schema.$ref) return /\/Json(Object)?$/.test(schema.$ref) ? [path.split(".").at(-1)] : [];
    if (schema.anyOf) return schema.anyOf.flatMap((choice) => openPlaces(choice, path));
    if (schema.type === "array") return openPlaces(schema.items ?? {}, path);
    if (schema.type !== "object") return schema.type ? [] : [path];
    const fields = Object.entries(schema.properties ?? {}).flatMap(([name, of]) => openPlaces(of, `${path}.${name}`));
    if (schema.additionalProperties === false) return fields;
    return [...fields, ...openPlaces(schema.additionalProperties ?? {}, path)];
  }
  const open = Object.entries({ ...RESULTS, ...components.schemas }).flatMap(([name, of]) => openPlaces(of, name));
  expect([...new Set(open)].sort()).toEqual(["Json", "JsonObject", "body", "meta", "payload", "result"]);
});

test("users' keys come back as written, in a record, an export and a disclosure", () => {
  expect(resultsOf("get").map(({ meta }) => meta)).toContainEqual(USERS_JSON);
  expect(resultsOf("export").flatMap(({ records }) => records.map(({ meta }) => meta))).toContainEqual(USERS_JSON);
  expect(resultsOf("prove").map(({ proven }) => proven.body?.meta)).toContainEqual(USERS_JSON);
});

test("a signed document crosses the door unchanged", async () => {
  const { memory } = await tempMemory({ path: join(folder, "prove.db") });
  const documents = [await memory.governanceReport(), await memory.erasureCertificate("sample", { scope: SCOPE })];
  for (const { input } of replies.prove) documents.push(await memory.prove(input.id));
  expect(documents.map(toWire)).toEqual(documents);
});
