// The inputs that many operations share.
import * as z from "zod";
import { anyId, shortText } from "../../base/fields.js";
import { listInput } from "./list.js";

export const idInput = z.strictObject({ id: anyId.describe("The record's id") });
export const reasonField = shortText.optional().describe("Why");

export const scopeInput = z.strictObject({ scope: listInput.shape.scope });
export type ScopeOptions = z.input<typeof scopeInput>;
