// Every body against its entry's seal, and every erasure against what is left.

import type { Seal } from "../../../keys/seal.js";
import type { Entry } from "../../ledger/entry.js";
import type { Body, OpenedBody, SealedBody, WrappedPage } from "../bodies.js";
import { ownerOf } from "../catalog/rebuild.js";
import type { EntryRow } from "../log.js";
import type { Parts } from "../parts.js";
import type { Problems } from "./problems.js";
import { aboutEntry } from "./problems.js";
import type { Threads } from "./threads.js";
import { type Unsealed, unseal } from "./unseal.js";
import { UnsealAhead } from "./unseal-ahead.js";

export class BodyCheck {
  private readonly read: (seq: number) => SealedBody | undefined;
  private readonly ahead: UnsealAhead | undefined;
  private bodiesSeen = 0;

  constructor(
    private readonly parts: Parts,
    private readonly problems: Problems,
    threads?: Threads,
  ) {
    this.read = parts.bodies.reader();
    const thread = threads?.start<WrappedPage, Unsealed[]>("unsealPage");
    this.ahead = thread && new UnsealAhead(thread, parts.bodies, parts.catalog.size);
  }

  /** Returns the body if it is there and is the one that the entry seals. */
  see({ seq }: EntryRow, entry: Entry & { seal: Seal }): OpenedBody<Body> | undefined {
    const stored = this.ahead?.take(seq) ?? this.read(seq);
    const { catalog } = this.parts;
    if (stored) this.bodiesSeen++;
    if (catalog.tombstoneOf(seq) !== undefined)
      return stored && this.fail(seq, "erasure_incomplete", "is still there after its erasure");
    if (!stored && catalog.isLost(seq)) return undefined;
    if (!stored) return this.fail(seq, "body_missing", "is gone, with no tombstone");
    const { owner, bodyHash, keyHash, json } = "data" in stored ? unseal(stored) : stored;
    if (bodyHash !== entry.seal.body) return this.fail(seq, "body_edited", "is not the one that was sealed");
    if (!keyHash) return this.fail(seq, "key_missing", "has lost its key, with no tombstone");
    const body = keyHash === entry.seal.key && (ownerOf(entry) ?? owner) === owner && json && JSON.parse(json);
    if (!body) return this.fail(seq, "body_key_wrong", "has another key or owner than the one that was sealed");
    return { owner, body };
  }

  private fail(seq: number, code: string, what: string): undefined {
    const { catalog } = this.parts;
    // A set cannot be forgotten, but the records that rest on it can.
    const [heir] = catalog.kindOf(seq) === "party_set" ? catalog.bearers(seq) : [];
    const whose = heir ? ` It lists what some records inherit, such as ${catalog.idOf(heir)}.` : "";
    this.problems.add(code, `The body of entry ${seq} ${what}.${whose}`, aboutEntry(catalog, seq));
  }

  finish(): void {
    const extra = (this.parts.sql.value<number>("SELECT count(*) FROM bodies") ?? 0) - this.bodiesSeen;
    if (extra > 0) this.problems.add("body_unlogged", `${extra} bodies belong to no entry.`);
    const buckets = this.parts.condition?.format === 1 ? 0 : this.parts.tree.countDamaged();
    if (buckets > 0) this.problems.add("key_tree_damaged", `${buckets} keys of the key tree lack a copy that opens.`);
    const strays = this.parts.slots.strays().length;
    if (strays > 0) this.problems.add("key_not_destroyed", `${strays} key slots hold a key that nothing living owns.`);
  }
}
