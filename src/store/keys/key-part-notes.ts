// A key part that is written while the store cannot be is noted beside the pin, until a write has logged it. A note is an
// empty file, since a full disk often still has room for a name.

import { closeSync, existsSync, mkdirSync, openSync, readdirSync, rmSync } from "node:fs";
import { basename, dirname } from "node:path";
import * as z from "zod";
import { attempt } from "../../../base/attempt.js";
import { syncFolder } from "../../../base/durable-file.js";

/** A key part that has no `backup` event of its own. `over` is the logged one that last lay in its file. */
export const unloggedSchema = z.strictObject({
  id: z.string().regex(/^[0-9a-f]{32}$/),
  over: z.int().min(0).optional(),
});
export type Unlogged = z.output<typeof unloggedSchema>;

const NOTE = /^(.+)\.key-part-([0-9a-f]{32})(?:-over-(\d{1,9}))?$/;

export class KeyPartNotes {
  /** With no pin it keeps nothing. */
  constructor(private readonly pin: string | undefined) {}

  /** With nowhere to write, the backup goes on. */
  add(part: Unlogged): void {
    if (!this.pin) return;
    const file = this.fileOf(part);
    attempt(() => {
      mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
      closeSync(openSync(file, "a", 0o600));
      syncFolder(dirname(file));
    });
  }

  list(): Unlogged[] {
    const { pin } = this;
    if (!pin || !existsSync(dirname(pin))) return [];
    return (attempt(() => readdirSync(dirname(pin))) ?? []).flatMap((name) => {
      const [, beside, id = "", over] = NOTE.exec(name) ?? [];
      return beside === basename(pin) ? { id, ...(over && { over: Number(over) }) } : [];
    });
  }

  remove(parts: Unlogged[]): void {
    for (const part of parts) attempt(() => rmSync(this.fileOf(part)));
  }

  private fileOf({ id, over }: Unlogged): string {
    return `${this.pin}.key-part-${id}${over === undefined ? "" : `-over-${over}`}`;
  }
}
