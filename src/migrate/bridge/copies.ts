// Each memory of the old system is a small import of its own, so that a copy that was forgotten is known to be.
import { hash } from "node:crypto";
import { bridgedName } from "../../memory/imports.js";
import type { Memory } from "../../memory/memory.js";
import { DEFAULT_SCOPE } from "../../records/model.js";
import type { MemoryRecord } from "../../records/view.js";

/** What the old system's search returns. `id` must name the same memory each time. */
export interface OldHit {
  id: string | number;
  text: string;
  subject?: string;
  source?: string;
  tags?: string[];
  meta?: Record<string, unknown>;
  validFrom?: string | Date;
}

export interface Copy {
  hit: OldHit;
  scope: string | undefined;
  /** `missing` also when the old system has changed the text since. `outdated`: it was corrected or retired here. */
  state: "missing" | "current" | "outdated" | "forgotten";
  record?: MemoryRecord;
  /** How many versions of it were copied. */
  versions: number;
}

/** The copy's own text may be masked, so a change is seen by this. It is sealed, and erased, with the copy. */
const fingerprint = (text: string) => hash("sha256", text);

export class BridgedCopies {
  constructor(
    private readonly memory: Memory,
    private readonly system: string,
  ) {}

  private nameOf(hit: OldHit, scope: string | undefined): string {
    return bridgedName(this.system, scope ?? this.memory.caller.scope ?? DEFAULT_SCOPE, String(hit.id));
  }

  async find(hit: OldHit, scope: string | undefined): Promise<Copy> {
    const { done: versions, lastId } = await this.memory.imports.progress(this.nameOf(hit, scope));
    const record = lastId ? await this.memory.get(lastId) : undefined;
    const found = { hit, scope, record, versions };
    if (await this.memory.imports.withholds(this.system, String(hit.id), scope))
      return { hit, scope, versions, state: "forgotten" };
    if (!record) return { ...found, state: "missing" };
    const { imported_from, imported_id, imported_text } = record.meta;
    const isCopy = imported_from === this.system && imported_id === String(hit.id) && imported_text !== undefined;
    // A record that only matched is not the bridge's to replace.
    if (!isCopy && record.text !== hit.text) return { hit, scope, versions, state: "missing" };
    if (record.status !== "active") return { ...found, state: "outdated" };
    return { ...found, state: !isCopy || imported_text === fingerprint(hit.text) ? "current" : "missing" };
  }

  /** Lets a record that says the same stand for a missing copy, so that forgetting it withholds the old memory. */
  match({ hit, scope, versions }: Copy, id: string): Promise<void> {
    return this.memory.imports.match(this.nameOf(hit, scope), versions, id);
  }

  /** Writes a missing copy, in place of the one before if the text has changed. Returns its id. */
  async write({ hit, scope, record, versions }: Copy): Promise<string | undefined> {
    const { text, subject, source, tags, validFrom } = hit;
    const marks = { imported_from: this.system, imported_id: String(hit.id), imported_text: fingerprint(text) };
    const meta = { ...hit.meta, ...marks };
    const copy = { text, subject, source, tags, meta, scope, origin: "external", status: "active" as const };
    // A changed text is true from now: its old date would put it before the version that it replaces.
    const placed = record ? { ...copy, supersedes: record.id } : { ...copy, validFrom };
    const [written] = await this.memory.imports.write(this.nameOf(hit, scope), versions, [placed], { bridged: true });
    return written?.id;
  }
}
