// Counts what a call costs, from outside: the product has no hook for it.
import { Decipheriv } from "node:crypto";
import Database from "better-sqlite3";
import { KEY_BYTES } from "../../../keys/seal.js";
import { Corpus } from "../../../src/search/corpus.js";
import { Segment } from "../../../src/search/segment.js";
import { SegmentChain } from "../../../src/search/segment-chain.js";
import { Catalog } from "../../../src/store/catalog/catalog.js";
import { Log } from "../../../src/store/log.js";

const nothing = () => ({ bodies: 0, keys: 0, rows: 0, steps: 0 });
let cost = nothing();

/** Puts `wrapped(original)` in a method's place. Returns the way to undo that. */
function replace(prototype, name, wrapped) {
  const original = prototype[name];
  prototype[name] = wrapped(original);
  return () => Object.assign(prototype, { [name]: original });
}

const watch = (prototype, name, count) =>
  replace(
    prototype,
    name,
    (original) =>
      function (...given) {
        const result = original.apply(this, given);
        count(result, this, given);
        return result;
      },
  );

/** Whatever a method adds to one of the counts stands for one. */
const countAsOne = (count, prototype, name) =>
  replace(
    prototype,
    name,
    (original) =>
      function (...given) {
        const before = cost[count];
        const result = original.apply(this, given);
        cost[count] = before + 1;
        return result;
      },
  );

const watchDeciphers = () => [
  watch(Decipheriv.prototype, "update", ({ length }) => cost[length === KEY_BYTES ? "keys" : "bodies"]++),
];

/** The key tree's rows count as its keys. A list of segments has one row for 4,096 entries, but for more in these stores. */
const UNCOUNTED_ROWS = /FROM (slots|buckets|spare_buckets|segments WHERE kind)\b/;

const PROOFS = ["requireProven", "root", "inclusionProof", "uncheckedProof", "consistencyProof"];

function watchRows() {
  const database = new Database(":memory:");
  const statement = Object.getPrototypeOf(database.prepare("SELECT 1"));
  database.close();
  const count = (rows, { source }) => {
    if (!UNCOUNTED_ROWS.test(source)) cost.rows += rows;
  };
  return [
    // These grow with the logarithm, and would need a slack that hides a short walk.
    ...PROOFS.map((name) => countAsOne("rows", Log.prototype, name)),
    watch(statement, "get", (_, query) => count(1, query)),
    watch(statement, "all", (rows, query) => count(rows.length || 1, query)),
    replace(
      statement,
      "iterate",
      (original) =>
        function* (...given) {
          for (const row of original.apply(this, given)) {
            count(1, this);
            yield row;
          }
        },
    ),
  ];
}

const methodsOf = (prototype) =>
  Object.entries(Object.getOwnPropertyDescriptors(prototype))
    .filter(([name, { value }]) => typeof value === "function" && name !== "constructor")
    .map(([name]) => name);

/** A step is a question put to the catalog, an entry in a list that it makes, or a posting that is followed. */
function watchSteps() {
  const count = (answer) => {
    cost.steps += Array.isArray(answer) ? answer.length : 1;
  };
  // `ofKind` hands the other methods a list that is there already.
  const questions = methodsOf(Catalog.prototype).filter((name) => name !== "ofKind");
  return [
    ...questions.map((name) => watch(Catalog.prototype, name, count)),
    // To ask where a segment begins and ends is to follow no posting.
    watch(Segment.prototype, "seq", (_, { size }, [place]) => {
      if (place > 0 && place < size - 1) cost.steps++;
    }),
    // A block has a greatest size, and the last one is as full as it happens to be.
    ...["toBlock", "takeIn"].map((name) => countAsOne("steps", Catalog.prototype, name)),
    // After an erasure, a process holds its whole index against the catalog once, in memory, before it trusts it again.
    countAsOne("steps", SegmentChain.prototype, "catchUp"),
    countAsOne("steps", Corpus.prototype, "extend"),
  ];
}

/** Returns the way to stop. */
export function startMeter() {
  const undoings = [...watchDeciphers(), ...watchRows(), ...watchSteps()];
  return () => {
    for (const undo of undoings.reverse()) undo();
  };
}

/** With the code of the refusal, if it was refused. */
export async function costOf(call) {
  cost = nothing();
  try {
    await call();
    return { ...cost };
  } catch (error) {
    if (error.name !== "MemsealError") throw error;
    return { ...cost, refusal: error.code };
  }
}
