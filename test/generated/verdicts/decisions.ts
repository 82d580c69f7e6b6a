// A dishonest owner logs a decision at each place of a short story, names any of its entries, and states any size.
import { decide, decisionProofOf } from "../../verify/decisions.js";
import { TestLog } from "../../verify/writer.js";

const idAt = (seq) => new TestLog().grow(seq).nextId();

/** Entry 1 is a record, which is archived and then erased. Another record comes in between. */
const STORY = [
  (log) => log.record(),
  (log) => log.sealed({ type: "change", record: idAt(1), action: "archive", status: "archived" }, idAt(1)),
  (log) => log.record(),
  (log) => log.append({ type: "tombstone", erasure: log.sealed({ type: "erasure" }), record: idAt(1) }),
];
const ENTRIES = 7;
const upTo = (first, last) => Array.from({ length: last - first + 1 }, (_, i) => first + i);

/** Each proof, with what a reader must make of it alone, and against the receipts. */
export function* dishonestDecisions() {
  for (const place of upTo(0, STORY.length)) {
    // Entry 1 is the first record, unless the decision is.
    const story = place === 0 ? STORY.slice(0, 1) : STORY;
    for (const [named, size] of upTo(1, ENTRIES - 2).flatMap((seq) => upTo(1, ENTRIES).map((size) => [seq, size]))) {
      const log = new TestLog().grow(1);
      for (const step of story.slice(0, place)) step(log);
      const seq = log.size;
      decide(log, [idAt(named)], size);
      for (const step of story.slice(place)) step(log);
      if (named >= log.size || size > log.size) continue;

      const entries = log.texts.map((text) => JSON.parse(text));
      const about = entries.filter(({ record }) => record === idAt(named));
      const cameBefore = entries[named].type === "record" && named < size && size <= seq;
      const wasErased = about.some((entry) => entry.type === "tombstone" && entry.seq < seq);
      const wasActive = about.every((entry) => entry.seq >= size);
      for (const withTombstones of wasErased ? [true, false] : [true]) {
        const alone = cameBefore && !(wasErased && withTombstones);
        yield {
          what: `entry ${seq} names entry ${named} within ${size}${withTombstones ? "" : ", and hides its tombstone"}`,
          log,
          proof: decisionProofOf(log, seq, { withTombstones }),
          passes: { alone, replayed: cameBefore && !wasErased && wasActive },
        };
      }
    }
  }
}
