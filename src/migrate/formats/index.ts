// Each format, under the name that `from` gives it.
export * from "./flat.js";
export { mcpMemory as "mcp-memory" } from "./mcp-memory.js";
export { memseal } from "./memseal.js";
export { mnemo } from "./mnemo.js";
export { padam } from "./padam.js";
export { plain } from "./plain.js";
