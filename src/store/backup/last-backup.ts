// Where this machine last backed a store up. The log holds no path, so that is noted beside the pin. It is only a hint:
// what is found there is checked like any other backup.

import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import * as z from "zod";
import { attempt } from "../../../base/attempt.js";

const placesSchema = z.strictObject({ data: z.string(), keys: z.string() });
type Places = z.output<typeof placesSchema>;

export class LastBackup {
  private readonly file: string | undefined;

  /** With no pin it keeps nothing. */
  constructor(pin: string | undefined) {
    this.file = pin && `${pin}.backup`;
  }

  /** With nowhere to write, the backup goes on. */
  note(places: Places): void {
    const { file } = this;
    if (!file) return;
    attempt(() => {
      mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
      writeFileSync(file, JSON.stringify(places), { mode: 0o600 });
    });
  }

  read(): Places | undefined {
    const { file } = this;
    return file ? attempt(() => placesSchema.parse(JSON.parse(readFileSync(file, "utf8")))) : undefined;
  }

  remove(): void {
    const { file } = this;
    if (file) attempt(() => rmSync(file));
  }
}
