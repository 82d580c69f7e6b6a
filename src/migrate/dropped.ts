import { MAX_NAME_LENGTH } from "../../base/fields.js";
import { entryOf } from "../../base/maps.js";
import { shown } from "./fault.js";

const LINES_SHOWN = 5;
const MAX_REASONS = 100;

/** One kind of thing that an import leaves out. */
export interface Dropped {
  what: "row" | "field" | "link";
  /** Why a row or link is left out, or the name of a field that memseal has no place for. */
  reason: string;
  count: number;
  /** The first few lines where it occurs. */
  lines: number[];
}

export class DroppedTally {
  private readonly kinds = new Map<string, Dropped>();

  add(what: Dropped["what"], given: string, line: number): void {
    const hasRoom =
      given.length <= MAX_NAME_LENGTH && (this.kinds.size < MAX_REASONS || this.kinds.has(`field ${given}`));
    const reason = what === "field" && !hasRoom ? "(further fields)" : given;
    const kind = entryOf(this.kinds, `${what} ${reason}`, () => ({ what, reason, count: 0, lines: [] }));
    kind.count++;
    if (kind.lines.length < LINES_SHOWN && kind.lines.at(-1) !== line) kind.lines.push(line);
  }

  list(): Dropped[] {
    return [...this.kinds.values()];
  }
}

export function describeDropped({ what, reason, count, lines }: Dropped): string {
  const counted = (noun: string) => `${count} ${noun}${count === 1 ? "" : "s"}`;
  if (what === "field") return `the field ${shown(reason)} in ${counted("row")}`;
  const hasMore = lines.length === LINES_SHOWN && count > LINES_SHOWN;
  const listed = (hasMore ? [...lines, "…"] : lines).join(", ");
  return `${counted(what)} (${lines.length > 1 ? "lines" : "line"} ${listed}): ${reason}`;
}
