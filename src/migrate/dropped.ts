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
    const crowded = what === "field" && this.kinds.size >= MAX_REASONS && !this.kinds.has(`field ${given}`);
    const reason = crowded ? "(further fields)" : given;
    const kind = this.kinds.get(`${what} ${reason}`) ?? { what, reason, count: 0, lines: [] };
    if (kind.count++ === 0) this.kinds.set(`${what} ${reason}`, kind);
    if (kind.lines.length < LINES_SHOWN && kind.lines.at(-1) !== line) kind.lines.push(line);
  }

  list(): Dropped[] {
    return [...this.kinds.values()];
  }
}

export function describeDropped({ what, reason, count, lines }: Dropped): string {
  const counted = (noun: string) => `${count} ${noun}${count === 1 ? "" : "s"}`;
  const where = `line${lines.length > 1 ? "s" : ""} ${lines.join(", ")}${lines.length === LINES_SHOWN && count > LINES_SHOWN ? ", …" : ""}`;
  return what === "field"
    ? `the field ${shown(reason)} in ${counted("row")}`
    : `${counted(what)} (${where}): ${reason}`;
}
