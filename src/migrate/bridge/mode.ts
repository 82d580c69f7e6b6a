// A bridge's mode is a record, so that it is logged, and every process that shares the store follows it.
import * as z from "zod";
import type { Memory } from "../../memory/memory.js";
import { DEFAULT_SCOPE } from "../../records/model.js";

export const MODES = ["shadow", "assist", "prefer"] as const;
/** `shadow`: the old system answers. `assist`: both do. `prefer`: memseal does, and the old system fills in. */
export type BridgeMode = (typeof MODES)[number];

const COLLECTION = "bridge";
/** `step` keeps a return to an earlier mode from being taken for a duplicate. */
const storedMode = z.object({ mode: z.enum(MODES), pinned: z.boolean(), step: z.number() });
type StoredMode = z.output<typeof storedMode>;

export async function readMode(memory: Memory, system: string): Promise<StoredMode> {
  const filter = { collection: COLLECTION, session: system, scope: memory.caller.scope ?? DEFAULT_SCOPE };
  const { records } = await memory.list({ ...filter, newestFirst: true });
  const newest = records.find(({ agent }) => agent === undefined);
  return storedMode.safeParse(newest?.meta).data ?? { mode: "shadow", pinned: false, step: 0 };
}

export async function writeMode(memory: Memory, system: string, meta: StoredMode): Promise<void> {
  const fields = { collection: COLLECTION, session: system, kind: "procedure" as const, meta };
  await memory.remember(`The bridge is in ${meta.mode} mode.`, fields);
}

export interface Thresholds {
  /** How many paired queries a change of mode rests on (default: 50). */
  window?: number;
  /** The coverage at which `assist` begins (default: 0.6). */
  assistAt?: number;
  /** The coverage at which `prefer` begins (default: 0.9). */
  preferAt?: number;
}

/** Coverage must fall this far below a mode's threshold to leave it, so that the mode does not flap. */
const SLACK = 0.1;

export const meanOf = (shares: number[]) =>
  shares.length > 0 ? shares.reduce((sum, share) => sum + share) / shares.length : undefined;

/** The mode that the coverage of recent queries calls for: at most one step away, and none before the window is full. */
export function nextMode(mode: BridgeMode, shares: number[], thresholds: Required<Thresholds>): BridgeMode {
  const { window, assistAt, preferAt } = thresholds;
  const mean = meanOf(shares);
  if (mean === undefined || shares.length < window) return mode;
  if (mode === "shadow") return mean >= assistAt ? "assist" : mode;
  if (mode === "prefer") return mean < preferAt - SLACK ? "assist" : mode;
  if (mean < assistAt - SLACK) return "shadow";
  return mean >= preferAt ? "prefer" : mode;
}
