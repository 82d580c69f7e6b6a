// A bridge's mode is a record, so that it is logged, and every process that shares the store follows it.
import * as z from "zod";
import type { Memory } from "../../memory/memory.js";
import { DEFAULT_SCOPE } from "../../records/model.js";
import { MODES } from "./coverage.js";

const COLLECTION = "bridge";
/** `step` keeps a return to an earlier mode from being taken for a duplicate. */
const storedMode = z.object({ mode: z.enum(MODES), pinned: z.boolean(), step: z.number() });
type StoredMode = z.output<typeof storedMode>;

export class ModeRecord {
  constructor(
    private readonly memory: Memory,
    private readonly system: string,
  ) {}

  async read(): Promise<StoredMode> {
    const filter = { collection: COLLECTION, session: this.system, scope: this.memory.caller.scope ?? DEFAULT_SCOPE };
    const { records } = await this.memory.list({ ...filter, newestFirst: true });
    const newest = records.find(({ agent }) => agent === undefined);
    return storedMode.safeParse(newest?.meta).data ?? { mode: "shadow", pinned: false, step: 0 };
  }

  async write(meta: StoredMode): Promise<void> {
    const fields = { collection: COLLECTION, session: this.system, kind: "procedure" as const, meta };
    await this.memory.remember(`The bridge is in ${meta.mode} mode.`, fields);
  }
}
