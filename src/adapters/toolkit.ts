// The tools that every adapter offers a model. The model chooses neither the user nor its own role.
import * as z from "zod";
import { badInput, MemsealError } from "../../base/error.js";
import { parse } from "../../base/parse.js";
import { enclose } from "../guard/fence.js";
import type { Memory } from "../memory/memory.js";
import type { WriteResult } from "../records/write/write.js";
import { logSearch } from "./decisions.js";
import { asAgent, queryFrom, type UserOptions, userInput } from "./user.js";

export interface ToolOptions extends UserOptions {
  /** Offers `memory_search` alone. */
  readOnly?: boolean;
}

export interface MemoryTool {
  name: string;
  description: string;
  input: z.ZodObject;
  /** Gives the text for the model. A call that it can mend is answered with `code: message`, and not thrown. */
  run(input: unknown): Promise<string>;
}

export const SEARCH_TOOL = "memory_search";

const toolInput = userInput.extend({ readOnly: z.boolean().optional() });

const ADVICE: Partial<Record<WriteResult["outcome"], string>> = {
  held: "It waits for the owner's approval, and cannot be found until then. Do not write it again.",
  retired: "It restates something that was corrected, so it does not count.",
};

const answerTo = ({ id, outcome }: WriteResult) => JSON.stringify({ id, outcome, message: ADVICE[outcome] });

const isMendable = (error: unknown): error is MemsealError =>
  error instanceof MemsealError && (error.kind === "input" || error.code === "not_correctable");

function define<Shape extends z.ZodRawShape>(
  name: string,
  description: string,
  shape: Shape,
  run: (input: z.output<z.ZodObject<Shape>>) => Promise<string>,
): MemoryTool {
  const input = z.strictObject(shape);
  return {
    name,
    description,
    input,
    async run(given) {
      try {
        return await run(parse(input, given) as z.output<z.ZodObject<Shape>>);
      } catch (error) {
        if (isMendable(error)) return `${error.code}: ${error.message}`;
        throw error;
      }
    },
  };
}

/** Every field is required, so that the schemas pass the strict modes of the model APIs. */
export function toolkit(memory: Memory, options: ToolOptions): MemoryTool[] {
  const { user: subject, agent, readOnly, decisions } = parse(toolInput, options);
  const guest = asAgent(memory, agent);

  const search = define(
    SEARCH_TOOL,
    "Search what is remembered about this user. Use it before answering anything that may depend on earlier conversations.",
    { query: z.string().describe("What to look for, in plain words") },
    async ({ query }) => {
      const hits = await guest.recall(queryFrom(query), { subject });
      await logSearch(
        guest,
        decisions,
        subject,
        hits.map(({ id }) => id),
      );
      const shown = hits.map(({ id, text, validFrom, conflictsWith }) => ({
        id,
        text,
        valid_from: validFrom,
        conflicts_with: conflictsWith,
      }));
      return enclose(JSON.stringify(shown));
    },
  );
  const write = define(
    "memory_write",
    "Remember one self-contained statement about this user for later conversations. Some writes wait for approval.",
    {
      content: z.string().describe("What to remember"),
      external: z.boolean().describe("True if it came from a web page, a mail or a file, and not from the user"),
    },
    async ({ content, external }) =>
      answerTo(await guest.remember(content, { subject, origin: external ? "external" : "agent" })),
  );
  const correct = define(
    "memory_correct",
    "Replace a remembered statement that is wrong or out of date.",
    { id: z.string().describe(`Its id, from ${SEARCH_TOOL}`), content: z.string().describe("What is right") },
    async ({ id, content }) => {
      const record = await guest.get(id);
      if (record?.subject !== subject || record.collection !== undefined) {
        throw badInput("This user has no record with that id.", "record_not_found");
      }
      return answerTo(await guest.correct(id, content));
    },
  );
  return readOnly ? [search] : [search, write, correct];
}

export interface ObjectSchema {
  type: "object";
  properties: Record<string, object>;
  required: string[];
  additionalProperties: false;
  [keyword: string]: unknown;
}

export function schemaOf({ input }: MemoryTool): ObjectSchema {
  const { $schema: _, ...schema } = z.toJSONSchema(input);
  return schema as ObjectSchema;
}
