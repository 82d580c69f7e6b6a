// Which store was last seen at a path. A database names its own pin and, by default, its own keyring. So without this,
// any other store of the same user would answer in its place.
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { attempt } from "../../base/attempt.js";

export class Occupant {
  /** Read once: another store cannot take the place of one that is open. */
  private seen: string | undefined;

  constructor(
    private readonly file: string,
    private readonly store: string,
  ) {
    this.seen = attempt(() => readFileSync(file, "utf8")) || undefined;
  }

  get isAnother(): boolean {
    return (this.seen ?? this.store) !== this.store;
  }

  /** With nowhere to write, the store works on. */
  claim(): void {
    if (this.seen === this.store) return;
    this.seen = this.store;
    attempt(() => mkdirSync(dirname(this.file), { recursive: true, mode: 0o700 }));
    attempt(() => writeFileSync(this.file, this.store, { mode: 0o600 }));
  }

  remove(): void {
    attempt(() => rmSync(this.file));
  }
}
