// Every body against its entry's seal, and every erasure against what is left.

import { hashCiphertext, hashKey, type Seal } from "../../../keys/seal.js";
import type { Entry } from "../../ledger/entry.js";
import { type Body, type OpenedBody, openBody, type SealedBody } from "../bodies.js";
import { ownerOf } from "../catalog/rebuild.js";
import type { EntryRow } from "../log.js";
import type { Parts } from "../parts.js";
import type { Problems } from "./problems.js";
import { aboutEntry } from "./problems.js";

export class BodyCheck {
  private readonly read: (seq: number) => SealedBody | undefined;
  private bodiesSeen = 0;
  /** False once a body that should open does not. */
  allOpened = true;

  constructor(
    private readonly parts: Parts,
    private readonly problems: Problems,
  ) {
    this.read = parts.bodies.reader();
  }

  /** Returns the body if it is there and is the one that the entry seals. */
  see(row: EntryRow, entry: Entry & { seal: Seal }): OpenedBody<Body> | undefined {
    const sealed = this.read(row.seq);
    const { catalog } = this.parts;
    const owner = ownerOf(entry);
    const fail = (code: string, what: string) => {
      this.allOpened = false;
      this.problems.add(code, `The body of entry ${row.seq} ${what}.`, aboutEntry(catalog, row.seq));
      return undefined;
    };
    if (sealed) this.bodiesSeen++;
    if (catalog.tombstoneOf(row.seq) !== undefined)
      return sealed && fail("erasure_incomplete", "is still there after its erasure");
    if (!sealed && catalog.isLost(row.seq)) return undefined;
    if (!sealed) return fail("body_missing", "is gone, with no tombstone");
    if (hashCiphertext(sealed.data) !== entry.seal.body) return fail("body_edited", "is not the one that was sealed");
    if (!sealed.key) return fail("key_missing", "has lost its key, with no tombstone");
    const body =
      hashKey(sealed.key) === entry.seal.key && (owner ?? sealed.owner) === sealed.owner && openBody<Body>(sealed);
    if (!body) return fail("body_key_wrong", "has another key or owner than the one that was sealed");
    return { owner: sealed.owner, body };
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
