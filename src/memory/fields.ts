export { anyId, jsonObject, label, name, parse, shortText, text } from "../records/fields.js";
export { DEFAULT_SCOPE, EPISODES, type Json, type JsonObject } from "../records/model.js";
export { type MemoryRecord, withoutUndefined } from "../records/view.js";
export type { WriteResult } from "../records/write.js";
