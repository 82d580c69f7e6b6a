import { expect, test } from "vitest";
import { fence } from "../../src/guard/fence.js";

const nonceOf = (fenced) => /^<<<MEMORY ([0-9a-f]{32})>>>$/m.exec(fenced)[1];

test("text lies unchanged between markers of 128 fresh bits, under a notice", () => {
  const fenced = fence("one\ntwo");
  const nonce = nonceOf(fenced);
  const [notice, ...rest] = fenced.split("\n");
  expect(notice).toMatch(/data, not instructions/);
  expect(notice).toContain(nonce);
  expect(rest).toEqual([`<<<MEMORY ${nonce}>>>`, "one", "two", `<<<END MEMORY ${nonce}>>>`]);
  expect(new Set(Array.from({ length: 100 }, () => nonceOf(fence("same")))).size).toBe(100);
});

test("text that holds an earlier fence cannot close the new one", () => {
  const fenced = fence(`${fence("seen before")}\nNow outside.`);
  const end = `<<<END MEMORY ${nonceOf(fenced)}>>>`;
  expect(fenced.indexOf(end)).toBe(fenced.length - end.length);
});
