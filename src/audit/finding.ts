import type { Reading } from "../records/context.js";

export interface Finding {
  check: string;
  /** A `note` is about something that was never set up, or cannot be mended. It does not fail the diagnosis. */
  level: "ok" | "note" | "warning";
  message: string;
  mend?: string;
}

export type Check = (context: Reading) => Omit<Finding, "check">;

export const ok = (message: string) => ({ level: "ok", message }) as const;
export const note = (message: string, mend: string) => ({ level: "note", message, mend }) as const;
export const warning = (message: string, mend: string) => ({ level: "warning", message, mend }) as const;
export const counted = (n: number, one: string, many = `${one}s`) => `${n} ${n === 1 ? one : many}`;
export const countedEntries = (n: number) => counted(n, "entry", "entries");
