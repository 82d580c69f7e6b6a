// Every text, list and record that an operation or `openMemory` takes has a stated limit, and is refused past it.
import { expect, test } from "vitest";
import * as z from "zod";
import { OPERATIONS } from "../../src/doors/table.js";
import { openMemory } from "../../src/memory/open.js";
import { openInput } from "../../src/memory/open-input.js";
import { newStorePath } from "../doors/support.js";

const MAX_JSON_BYTES = 256 * 1024;
const SCALARS = ["number", "boolean", "enum", "literal"];
const accepts = (schema, value) => schema.safeParse(value).success;
const faultOf = (schema, value) => schema.safeParse(value).error?.issues[0].message ?? "";
const statedOf = (schema) => z.toJSONSchema(schema, { io: "input", unrepresentable: "any" });
const fields = (count) => Object.fromEntries(Array.from({ length: count }, (_, at) => [`f${at}`, 1]));

/** Anchored at both ends, with no repeat that is open. */
const isOfBoundedLength = (pattern = "") => /^\^[^*+|]*\$$/.test(pattern) && !pattern.includes(",}");

/** The paths within a schema at which a caller could give any amount. */
function* unlimited(schema, path) {
  const { type, ...def } = schema._zod.def;
  if (type === "object") {
    for (const [name, field] of Object.entries(def.shape)) yield* unlimited(field, `${path}.${name}`);
    if (def.catchall && def.catchall._zod.def.type !== "never") yield path;
  } else if (type === "string") {
    const { maxLength, pattern } = statedOf(schema);
    if (!maxLength && !isOfBoundedLength(pattern)) yield path;
  } else if (type === "array") {
    if (!statedOf(schema).maxItems) yield path;
    yield* unlimited(def.element, `${path}[]`);
  } else if (type === "pipe" && def.out._zod.def.type === "record") {
    const { maxProperties = 0 } = statedOf(def.out);
    if (!faultOf(schema, fields(maxProperties + 1)).includes(`at most ${maxProperties} `)) yield path;
    yield* unlimited(def.out.keyType, `${path} (names)`);
    yield* unlimited(def.out.valueType, `${path} (values)`);
  } else if (type === "custom" || def.in?._zod.def.type === "custom") {
    // JSON of the caller's own shape, or a function or an object with methods, which has no size.
    const large = "a".repeat(MAX_JSON_BYTES);
    const isJson = statedOf(schema).type === "object";
    if (accepts(schema, large) || (isJson && accepts(schema, { large }))) yield path;
  } else if (type === "pipe") {
    yield* unlimited(def.in._zod.def.type === "transform" ? def.out : def.in, path);
  } else if (type === "union" || def.innerType) {
    for (const inner of def.options ?? [def.innerType]) yield* unlimited(inner, path);
  } else if (!SCALARS.includes(type)) yield path;
}

test("no input of an operation or of `openMemory` is without a limit", () => {
  const inputs = [...OPERATIONS, { name: "openMemory", input: openInput }];
  expect(inputs.flatMap(({ name, input }) => [...unlimited(input, name)])).toEqual([]);
});

test("the walk finds each kind of input that has none", () => {
  const short = z.string().max(9);
  const open = {
    text: z.string().optional(),
    digits: z.string().regex(/^\d+$/),
    list: z.array(short),
    items: z.array(z.union([z.number(), z.string()])).max(9),
    record: z.record(short, short),
    loose: z.looseObject({}),
    any: z.unknown(),
    custom: z.custom(),
  };
  const found = [...unlimited(z.strictObject({ ...open, short }), "")];
  expect(found.map((path) => path.replace(/\W/g, ""))).toEqual(Object.keys(open));
});

test("`openMemory` checks its options against that schema, and takes no others", async () => {
  const refusal = (options) => openMemory({ path: newStorePath(), ...options }).catch(({ message }) => message);
  expect(await refusal({ embedder: "a".repeat(4097) })).toMatch(/^embedder: Too big.*4096/);
  expect(await refusal({ keepSecrets: "false" })).toMatch(/^keepSecrets: expected boolean/);
  expect(await refusal({ passphrases: "a" })).toBe('There is no option "passphrases".');
});
