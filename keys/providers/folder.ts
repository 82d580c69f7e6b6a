// A file for each epoch's key, in a folder that is kept apart from the data.
import {
  closeSync,
  constants,
  fstatSync,
  fsyncSync,
  openSync,
  readdirSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { makeFolder, syncFolder, writeDurably } from "../../base/durable-file.js";
import { MemsealError } from "../../base/error.js";
import { readStart } from "../../base/small-file.js";
import { randomId } from "../random.js";
import { decrypt, encrypt, KEY_BYTES, newKey } from "../seal.js";
import { checkedId, idsAmong } from "./epoch-id.js";
import { providerRefused, providerUnavailable } from "./errors.js";
import type { EpochKey, KeyProvider } from "./provider.js";

/** A key's file, or the temporary file that a crash left of it. */
const KEY_FILE = /^(.+)\.key(\.[0-9a-f]{12}\.tmp)?$/;
/**
 * An empty file whose name is the `ref` of the keys made beside it. A key counts as gone only where its mark is, since
 * a disk that is not mounted leaves an empty folder, in which `create` would start anew.
 */
const MARK = /^[0-9a-f]{32}\.folder$/;
const WIPED = Buffer.alloc(KEY_BYTES);
const PRIVATE_FILE = constants.S_IFREG | 0o600;
const LASTING_FAULTS = ["EACCES", "EPERM", "EROFS", "EEXIST", "ELOOP", "EISDIR", "ENOTDIR"];

const idOfFile = (name: string) => KEY_FILE.exec(name)?.[1];

export class FolderProvider implements KeyProvider {
  /** `folder` is an absolute path. */
  constructor(readonly folder: string) {}

  create(id: string, secret: Uint8Array, signal: AbortSignal) {
    return this.#use(signal, () => {
      const name = `${checkedId(id)}.key`;
      makeFolder(this.folder);
      const ref = this.#names().find((each) => MARK.test(each)) ?? this.#write(`${randomId()}.folder`, "");
      const key = newKey();
      this.#write(name, key);
      return { wrapped: encrypt(key, secret, id), ref };
    });
  }

  unwrap({ id, ref }: EpochKey, wrapped: Uint8Array, signal: AbortSignal) {
    return this.#use(signal, () => {
      const name = `${checkedId(id)}.key`;
      const names = this.#names();
      if (!names.includes(name)) {
        this.#requireMark(names, ref);
        return undefined;
      }
      const path = join(this.folder, name);
      const key = readStart(path, KEY_BYTES + 1);
      // A crash came between the two steps of `destroy`.
      if (key.equals(WIPED)) return undefined;
      const secret = key.length === KEY_BYTES ? decrypt(key, wrapped, id) : undefined;
      if (!secret) throw providerRefused(`${path} does not open what it was given. One of the two is damaged.`);
      return secret;
    });
  }

  list(prefix: string, signal: AbortSignal) {
    return this.#use(signal, () => {
      const names = this.#names();
      const ids = names.flatMap((name) => idOfFile(name) ?? []);
      if (ids.length === 0) this.#requireMark(names);
      return { ids: idsAmong(ids, "", prefix), now: new Date() };
    });
  }

  destroy({ id, ref }: EpochKey, signal: AbortSignal) {
    return this.#use(signal, () => {
      checkedId(id);
      const names = this.#names();
      const files = names.filter((name) => idOfFile(name) === id);
      if (files.length === 0) this.#requireMark(names, ref);
      for (const name of files) wipe(join(this.folder, name));
      // Also when there was no file: an earlier call may have been killed before this line.
      syncFolder(this.folder);
      return undefined;
    });
  }

  #names = () => readdirSync(this.folder);

  #requireMark(names: string[], ref?: string): void {
    if (names.some((name) => (ref === undefined ? MARK.test(name) : name === ref))) return;
    throw providerUnavailable(`${this.folder} is not the folder that the keys were made in. Is its disk mounted?`);
  }

  #write(name: string, data: string | Uint8Array): string {
    // What root writes must stay readable to the service that owns the folder.
    const isRoot = process.geteuid?.() === 0;
    const like = isRoot ? Object.assign(statSync(this.folder), { mode: PRIVATE_FILE }) : undefined;
    writeDurably(join(this.folder, name), data, { replace: false, like });
    return name;
  }

  async #use<Result>(signal: AbortSignal, work: () => Result): Promise<Result> {
    if (signal.aborted) throw providerUnavailable("The call was broken off.");
    try {
      return work();
    } catch (error) {
      if (error instanceof MemsealError) throw error;
      const { code = "", path, message } = error as NodeJS.ErrnoException;
      if (code === "ENOENT" && path === this.folder) {
        throw providerUnavailable(`The folder ${this.folder} does not exist. Is its disk mounted?`, error);
      }
      const failure = LASTING_FAULTS.includes(code) ? providerRefused : providerUnavailable;
      throw failure(`The system said of ${this.folder}: ${message}.`, error);
    }
  }
}

/** A symbolic link is refused: removing it would leave the key, and following it could overwrite any file. */
function wipe(path: string): void {
  const descriptor = openSync(path, constants.O_RDWR | constants.O_NOFOLLOW);
  try {
    writeFileSync(descriptor, Buffer.alloc(fstatSync(descriptor).size));
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
  rmSync(path, { force: true });
}
