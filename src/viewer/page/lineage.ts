// A record's lineage as a picture: links in SVG, under boxes that are ordinary hyperlinks.
import { call, type ResultOf } from "./api.js";
import { type Child, el, excerpt, note, svg } from "./dom.js";
import { BOX, layOut, type Point } from "./lineage-layout.js";
import { recordHref } from "./shell.js";
import { count } from "./words.js";

export const ANCESTORS_DRAWN = 24;
const CHILDREN_DRAWN = 12;

type Provenance = ResultOf<"provenance">;
type Pictured = Pick<Provenance, "id" | "status" | "text" | "source" | "derived_from"> & { relation: string };

function link(points: Point[]): SVGElement {
  const steps = points.map(({ x, y }, index) => {
    const from = points[index - 1];
    return from ? `C${from.x} ${from.y + 18} ${x} ${y - 18} ${x} ${y}` : `M${x} ${y}`;
  });
  return svg("path", { d: `${steps.join("")}m-4 -6l4 6l4 -6` });
}

function box({ id, status, text, source, relation }: Pictured, { x, y }: Point, isOwn: boolean): HTMLElement {
  const details = [status !== "active" && ` · ${status}`, source && [" · ", excerpt(source, 40)]];
  const caption = el("small", {}, relation, details);
  const element =
    text === undefined || isOwn
      ? el("div", { class: isOwn ? "box own" : "box gone" })
      : el("a", { class: "box", href: recordHref(id) });
  element.append(caption, el("span", {}, text === undefined ? "No text to show" : excerpt(text, 120)));
  Object.assign(element.style, {
    left: `${x - BOX.width / 2}px`,
    top: `${y}px`,
    width: `${BOX.width}px`,
    height: `${BOX.height}px`,
  });
  return element;
}

export async function lineagePicture(own: Provenance): Promise<Child> {
  const children = await call("list", { parent: own.id, limit: CHILDREN_DRAWN });
  const drawn: Pictured[] = [
    ...own.ancestors.toReversed().map((one) => ({ ...one, relation: one.depth === 1 ? "Parent" : "Ancestor" })),
    { ...own, relation: "This record" },
    ...children.records.map((one) => ({ ...one, relation: "Derived" })),
  ];
  if (drawn.length === 1) return note("It rests on no other record, and no ordinary record rests on it.");

  const { width, height, boxes, links } = layOut(new Map(drawn.map(({ id, derived_from }) => [id, derived_from])));
  const lines = svg("svg", { width, height, "aria-hidden": "true" }, links.map(link));
  const placed = drawn.map((one) => box(one, boxes.get(one.id) ?? { x: 0, y: 0 }, one.id === own.id));
  const canvas = el("div", { class: "canvas" }, lines, placed);
  canvas.style.width = `${width}px`;
  const frame = el("figure", { class: "lineage", tabindex: 0, "aria-label": "Lineage, ancestors first" }, canvas);
  // A large picture starts with the record in view, once the frame has a size.
  const centring = new ResizeObserver(() => {
    const { x = 0, y = 0 } = boxes.get(own.id) ?? {};
    frame.scrollTo(canvas.offsetLeft + x - frame.clientWidth / 2, y - frame.clientHeight / 2);
  });
  centring.observe(frame);

  const undrawn = own.ancestor_count - own.ancestors.length;
  return [
    frame,
    undrawn > 0 && note(`Not drawn: ${count(undrawn, "further ancestor")}. Open one to go on from there.`),
    children.next && note(`Only the first ${CHILDREN_DRAWN} derived records are drawn.`),
  ];
}
