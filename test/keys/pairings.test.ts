// @module-tag slow
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { tempDir } from "../support/files.js";
import { everythingReadable, tempMemory } from "../support/memory.js";
import { recovered } from "./support.js";

const step = fc.record({
  kind: fc.constantFrom(
    "remember",
    "remember",
    "keyed",
    "derive",
    "correct",
    "refute",
    "forget",
    "forgetSubject",
    "rotate",
  ),
  subject: fc.constantFrom("ann", "ben", "cy"),
  pick: fc.nat(),
});
const stretch = fc.array(step, { minLength: 6, maxLength: 12 });

test("whatever happens between two backups, either data part with the other key part accounts for every record", () =>
  fc.assert(
    fc.asyncProperty(stretch, stretch, async (...stretches) => {
      const { memory } = await tempMemory({ segmentSizes: { tail: 4 } });
      const away = tempDir();
      const living = new Map();
      let written = 0;

      async function take({ kind, subject, pick }) {
        const text = `Fact ${written++}.`;
        const active = (await memory.list({ status: "active" })).records;
        const id = active[pick % active.length]?.id;
        const actions = {
          remember: () => memory.remember(text, { subject }),
          keyed: () => memory.remember(text, { subject, key: "home", object: text }),
          derive: () => id && memory.remember(text, { derivedFrom: [id] }),
          correct: () => id && memory.correct(id, text),
          refute: () => id && memory.refute(id, { amount: 1 }).then(() => undefined),
          forget: () => id && memory.forget(id, { withDerived: false }),
          forgetSubject: () => memory.forgetSubject(subject),
          rotate: () => memory.keys.rotate(),
        };
        const result = await actions[kind]();
        if (result?.id) living.set(result.id, text);
        for (const erased of result?.erased ?? []) living.delete(erased);
      }

      const backups = [];
      for (const [index, steps] of stretches.entries()) {
        for (const next of steps) await take(next);
        const parts = await memory.keys.backup(join(away, "data"), { keysTo: join(away, `keys-${index}`) });
        backups.push({ ...parts, living: new Map(living) });
      }
      const [first, second] = backups;
      const only = (a, b) => [...a.living.keys()].filter((id) => !b.living.has(id));
      const inBoth = [...first.living].filter(([id]) => second.living.has(id));

      const older = await recovered({ data: first.data, keys: second.keys, asNew: true });
      expect(older.result).toMatchObject({ forgotten: only(first, second), lost: [] });
      const newer = await recovered({ data: second.data, keys: first.keys });
      expect(newer.result).toMatchObject({ forgotten: [], lost: only(second, first) });
      for (const [id] of inBoth) expect((await newer.memory.get(id)).status).toBe((await memory.get(id)).status);

      for (const again of [older, newer]) {
        const readable = new Set(everythingReadable(again.context).match(/Fact \d+\./g));
        expect(readable).toEqual(new Set(inBoth.map(([, text]) => text)));
        for (const [id] of inBoth) await Promise.all([again.memory.timeline(id), again.memory.provenance(id)]);
        await again.memory.governanceReport();
        await again.memory.remember("Life goes on", { subject: "ann", key: "home", object: "here" });
        await again.memory.keys.releasePrecautions();
        await again.memory.forgetSubject("ben");
        expect((await again.memory.verify()).problems).toEqual([]);
      }
    }),
    { seed: 3, numRuns: 10, endOnFailure: true },
  ));
