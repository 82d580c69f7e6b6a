import type { FormatName } from "../options.js";
import * as flat from "./flat.js";
import type { Format } from "./format.js";
import { mcpMemory } from "./mcp-memory.js";
import { memseal } from "./memseal.js";
import { mnemo } from "./mnemo.js";
import { padam } from "./padam.js";
import { plain } from "./plain.js";

export const FORMATS: Record<FormatName, Format> = { plain, memseal, mnemo, padam, "mcp-memory": mcpMemory, ...flat };
