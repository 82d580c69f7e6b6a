import { expect, test } from "vitest";
import { code, tempWorkflows } from "./support.js";

test("a walk goes four hops at most, through cycles, by direction, relation and limit", async () => {
  const { entities } = (await tempWorkflows()).flows;
  for (const [from, to] of ["ab", "bc", "cd", "de", "ef", "cb"]) await entities.relate(from, "calls", to);
  await entities.relate("team", "owns", "a");
  await entities.relate("a", "calls", "z", { scope: "other" });
  await entities.add("a", "service");
  const reached = async (start, options) =>
    (await entities.walk(start, options)).entities.map(({ name, hops }) => `${name}${hops}`).join(" ");

  expect(await reached("a")).toBe("a0 b1 team1 c2 d3 e4");
  expect(await reached("a", { hops: 1, direction: "out" })).toBe("a0 b1");
  expect(await reached("c", { direction: "in", relation: "calls" })).toBe("c0 b1 a2");
  expect(await entities.walk("a", { limit: 1 })).toMatchObject({
    entities: [{ name: "a", types: ["service"] }, { name: "b" }],
    relations: [{ from: "a", relation: "calls", to: "b" }],
    truncated: true,
  });
  expect(await code(entities.walk("a", { hops: 5 }))).toBe("invalid_input");
});
