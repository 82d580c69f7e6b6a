import { expect, test } from "vitest";
import { mean, measure, plainBm25, readConversations, searchIn } from "../../bench/recall-locomo.mjs";
import { sharedPath } from "../support/files.js";
import { tempMemory } from "../support/memory.js";

test("recall@10 on LoCoMo, with no model", async () => {
  const [ours, plain] = [[], []];
  for (const { records, questions } of readConversations(sharedPath("data/locomo5.json"))) {
    const { memory } = await tempMemory();
    ours.push(...(await measure(questions, await searchIn(memory, records))));
    plain.push(...(await measure(questions, plainBm25(records))));
  }
  // The baseline's known figure shows that the protocol is followed.
  expect(mean(plain, "recall")).toBeCloseTo(52.5, 1);
  expect(mean(ours, "recall")).toBeGreaterThan(79);
});
