import fc from "fast-check";
import { expect, test } from "vitest";
import { BOX, layOut } from "../../src/viewer/page/lineage-layout.js";

const graphs = fc.array(fc.uniqueArray(fc.nat(12), { maxLength: 4 }), { minLength: 1, maxLength: 12 });
const named = (graph) => new Map(graph.map((parents, id) => [String(id), parents.map(String)]));

test("draws each link downwards, from its parent to its child, and never through a box", () => {
  const check = (given) => {
    const graph = given.map((parents, id) => parents.filter((parent) => parent < id));
    const { boxes, links } = layOut(named(graph));
    const ends = graph.flatMap((parents, id) =>
      parents.map((parent) => {
        const [from, to] = [boxes.get(String(parent)), boxes.get(String(id))];
        expect(from.y).toBeLessThan(to.y);
        return [from.x, from.y + BOX.height, to.x, to.y].join();
      }),
    );
    const drawn = links.map((points) => [points[0].x, points[0].y, points.at(-1).x, points.at(-1).y].join());
    expect(drawn.sort()).toEqual(ends.sort());
    const isInBox = (point) =>
      [...boxes.values()].some(({ x, y }) => y === point.y && Math.abs(x - point.x) <= BOX.width / 2);
    expect(links.flatMap((points) => points.slice(1, -1)).filter(isInBox)).toEqual([]);
  };
  fc.assert(fc.property(graphs, check), { seed: 7 });
});

test("keeps boxes apart and within the picture, even with circles and parents that are not drawn", () => {
  const check = (graph) => {
    const { boxes, width, height } = layOut(named(graph));
    const all = [...boxes.values()];
    expect(all).toHaveLength(graph.length);
    for (const box of all) {
      expect(
        Math.min(box.x - BOX.width / 2, box.y, width - box.x - BOX.width / 2, height - box.y - BOX.height),
      ).toBeGreaterThanOrEqual(0);
      expect(all.filter(({ x, y }) => y === box.y && Math.abs(x - box.x) < BOX.width)).toHaveLength(1);
    }
  };
  fc.assert(fc.property(graphs, check), { seed: 7 });
});
