// Lays a lineage out in rows, each parent above its children. It needs no browser.

export const BOX = { width: 176, height: 76 };
const GAP = { x: 14, y: 36 };

export interface Point {
  x: number;
  y: number;
}

/** A box, or the lane that a link takes through a row, so that it never passes behind a box. */
interface Cell extends Point {
  width: number;
  row: number;
  below: Cell[];
}

/** Rows count up from the bottom. A link that would close a circle is left out. */
function rowsOf(parents: Map<string, string[]>): Map<string, number> {
  const rows = new Map<string, number>();
  function rowOf(id: string): number {
    if (!rows.has(id)) {
      rows.set(id, -1);
      const children = [...parents].filter(([, above]) => above.includes(id));
      rows.set(id, Math.max(-1, ...children.map(([child]) => rowOf(child))) + 1);
    }
    return rows.get(id) ?? 0;
  }
  for (const id of parents.keys()) rowOf(id);
  return rows;
}

const widthOf = (row: Cell[]) => row.reduce((sum, { width }) => sum + width + GAP.x, -GAP.x);
const pull = ({ below }: Cell) => below.reduce((sum, { x }) => sum + x, 0) / Math.max(below.length, 1);

/**
 * `parents` gives each box's parents. Those that are not boxes themselves are ignored. A box is placed by the middle of
 * its top edge, and a link runs from a parent's bottom edge to a child's top edge.
 */
export function layOut(parents: Map<string, string[]>) {
  const rows: Cell[][] = [];
  function addCell(row: number, width: number): Cell {
    const made = { x: 0, y: 0, width, row, below: [] };
    rows[row] = [...(rows[row] ?? []), made];
    return made;
  }
  const boxes = new Map([...rowsOf(parents)].map(([id, row]) => [id, addCell(row, BOX.width)]));

  const chains: Cell[][] = [];
  for (const [id, child] of boxes) {
    for (const parent of parents.get(id)?.flatMap((above) => boxes.get(above) ?? []) ?? []) {
      if (parent.row <= child.row) continue;
      const lanes = Array.from({ length: parent.row - child.row - 1 }, (_, step) => addCell(parent.row - step - 1, 0));
      const chain = [parent, ...lanes, child];
      for (const [step, upper] of chain.entries()) upper.below.push(...chain.slice(step + 1, step + 2));
      chains.push(chain);
    }
  }

  const width = Math.max(...rows.map(widthOf));
  for (const [number, row] of rows.entries()) {
    let left = (width - widthOf(row)) / 2;
    for (const one of row.sort((a, b) => pull(a) - pull(b))) {
      one.x = left + one.width / 2;
      one.y = (rows.length - 1 - number) * (BOX.height + GAP.y);
      left += one.width + GAP.x;
    }
  }
  const topAndBottom = ({ x, y }: Point) => [
    { x, y },
    { x, y: y + BOX.height },
  ];
  const links = chains.map((chain) => chain.flatMap(topAndBottom).slice(1, -1));
  return { width, height: rows.length * (BOX.height + GAP.y) - GAP.y, boxes, links };
}
