// What tells a database from a copy of it that was restored elsewhere, or under the same name.
import { hash } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { attempt } from "../../../base/attempt.js";
import { realPath } from "./keyring-place.js";

export interface Identity {
  /** A digest, since it is never erased and a path may name someone. */
  place: string;
  /** When the file was made, where that is known. */
  born?: number | undefined;
}

/** `file` is where it lies until it is renamed to `path`. */
export function identityOf(path: string, file = path): Identity {
  const { ino, birthtimeMs, ctimeMs } = statSync(file, { bigint: true });
  const machine = attempt(() => readFileSync("/etc/machine-id", "utf8")) ?? "";
  // Where the system keeps no time of birth, Node gives that of the last change.
  const born = birthtimeMs === ctimeMs ? undefined : Number(birthtimeMs);
  return { place: hash("sha256", JSON.stringify([realPath(path), String(ino), machine])), born };
}

export const isSameDatabase = (one: Identity | undefined, other: Identity) =>
  one?.place === other.place && (one.born ?? other.born) === (other.born ?? one.born);
