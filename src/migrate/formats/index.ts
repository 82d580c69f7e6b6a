import { graphiti, hindsight, langgraph, letta, markdown, mem0, mnemosyne, supermemory } from "./flat.js";
import type { Format } from "./format.js";
import { mcpMemory } from "./mcp-memory.js";
import { memseal } from "./memseal.js";
import { mnemo } from "./mnemo.js";
import { padam } from "./padam.js";
import { plain } from "./plain.js";

export const FORMATS = {
  plain,
  memseal,
  mem0,
  "mcp-memory": mcpMemory,
  mnemo,
  padam,
  letta,
  langgraph,
  graphiti,
  hindsight,
  supermemory,
  mnemosyne,
  markdown,
} satisfies Record<string, Format>;

export type FormatName = keyof typeof FORMATS;
export const FORMAT_NAMES = Object.keys(FORMATS) as FormatName[];
