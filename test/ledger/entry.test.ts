import fc from "fast-check";
import { expect, test } from "vitest";
import { canonicalJson, encodeEntry } from "../../src/ledger/entry.js";

test("an entry is encoded as RFC 8785 encodes it, whichever fields it has", () => {
  const word = fc.stringMatching(/^[a-z0-9_/-]{1,40}$/);
  const words = fc.array(word);
  const count = fc.maxSafeNat();
  const entry = fc.record(
    {
      ...{ v: fc.constant(1), type: word, seq: count, prev: word, day: word, erased: count, id: word },
      ...{ status: word, action: word, record: word, supersedes: word, policy: word, derived_from: words },
      ...{ party: word, erasure: word, entries: words },
      seal: fc.record({ key: word, body: word }),
      continues: fc.record({ size: count, root: word, origin: word }),
    },
    { requiredKeys: [] },
  );
  fc.assert(
    fc.property(entry, (fields) => encodeEntry(fields) === canonicalJson(fields)),
    { seed: 9 },
  );
  expect(encodeEntry({ v: 1, type: "genesis", id: "a", seq: 0 })).toBe('{"id":"a","seq":0,"type":"genesis","v":1}');
});
