// The successor key: it is committed to early, and later names the log that takes over after a theft.
import * as z from "zod";
import { holdsLog } from "../../anchor/places.js";
import { leaveInFormerFolders } from "../../anchor/succession.js";
import { badInput, MemsealError } from "../../base/error.js";
import { shortText } from "../../base/fields.js";
import { parse } from "../../base/parse.js";
import { expandPath } from "../../base/paths.js";
import { ed25519Signer } from "../../keys/signer.js";
import { readSuccessorKey, type SuccessorKey, writeSuccessorKey } from "../../keys/successor-key.js";
import type { TreeHead } from "../ledger/checkpoint.js";
import type { KeyPart } from "../store/backup/key-part.js";
import {
  endorsed,
  fieldOf,
  MOST_ANCHORED,
  replacementStatement,
  successionStatement,
} from "../store/keys/statements.js";
import { custodyOf } from "../store/parts.js";
import type { Reader } from "../store/reader.js";
import type { Store } from "../store/store.js";
import { logCommitment, logReplaced, logStatement, ownSuccession, requireSuccessor } from "../store/succession.js";
import type { Writer } from "../store/writer.js";

export interface SuccessorKeyOptions {
  /** The file of the present successor key, which alone can replace itself. */
  replace?: string;
}

export interface NewSuccessorKey {
  file: string;
  /** The position of its commitment in the log. */
  seq: number;
  replaced: boolean;
}

/** How a new log follows an old one. */
export interface Succession {
  /** The old log's verifier key. */
  succeeds: string;
  /** How many of its entries the succession vouches for. Verifiers set aside what it signed beyond them. */
  lastGoodSize: number;
  /** Whether the successor key signed it. If not, it is only the old key's word. */
  endorsed: boolean;
  /** What travels as a `*.succession` file and as a memo. */
  statement: string;
}

const keyInput = z.strictObject({ file: shortText, replace: shortText.optional() });

export const successorKeyAt = (file: unknown) => readSuccessorKey(expandPath(parse(shortText, file, "successorKey")));

export const requireOwnSuccessor = (store: Reader, key: SuccessorKey) =>
  requireSuccessor(store, key, { verifierKey: store.verifierKey, size: store.size, generation: "successor" });

function checkMayCommit(store: Reader, present: SuccessorKey | undefined): void {
  if (present) requireOwnSuccessor(store, present);
  else if (store.catalog.countEvents("successor") > 0) {
    throw new MemsealError(
      "successor_exists",
      (option) =>
        `This log has a successor key, and only that can replace it. Give its file with ${option("replace")}.`,
    );
  }
}

export async function makeSuccessorKey(store: Store, out: string, options: SuccessorKeyOptions) {
  const input = parse(keyInput, { ...options, file: out });
  const file = expandPath(input.file);
  const present = input.replace === undefined ? undefined : successorKeyAt(input.replace);
  // No key file is left behind by a store that takes no write.
  await store.write((writer) => checkMayCommit(writer, present), { dryRun: true });
  // The file comes first: a commitment to a key that nobody has could never be replaced.
  const { publicKey } = writeSuccessorKey(file, store.verifierKey);
  return store.write((writer): NewSuccessorKey => {
    checkMayCommit(writer, present);
    if (present) logReplaced(writer, present.publicKey);
    const { seq } = logCommitment(writer, publicKey);
    if (present) {
      const logKey = ed25519Signer(custodyOf(writer).keyring.logSeed);
      logStatement(writer, endorsed(replacementStatement(writer.verifierKey, publicKey, logKey), present));
    }
    return { file, seq, replaced: present !== undefined };
  });
}

export type OldLog = Pick<KeyPart, "keyring" | "checkpoints" | "publications">;

export const foldersOf = ({ publications }: OldLog): string[] =>
  publications?.places.filter(({ kind }) => kind === "folder" || kind === "tiles").map(({ place }) => place) ?? [];

/** The old key's word that `next` takes over. `rootAt` gives the old log's root at the size of each destination. */
export function wordOf(old: OldLog, next: string, lastGood: TreeHead, rootAt: (size: number) => string | undefined) {
  const places = old.publications?.places.filter((note) => holdsLog(note) && note.size < lastGood.size) ?? [];
  const isOnDisk = ({ kind }: (typeof places)[number]) => Number(kind === "folder" || kind === "tiles");
  const networksFirst = places.toSorted((a, b) => isOnDisk(a) - isOnDisk(b) || b.size - a.size);
  const anchored = [...new Set(networksFirst.map(({ size }) => size))].flatMap((size) => {
    const root = rootAt(size);
    return root === undefined ? [] : { size, root };
  });
  const handover = { old: old.checkpoints.verifierKey, next, lastGood, anchored: anchored.slice(0, MOST_ANCHORED) };
  return successionStatement(handover, ed25519Signer(old.keyring.logSeed));
}

export const successionOf = (statement: string): Succession => ({
  succeeds: fieldOf(statement, "old") ?? "",
  lastGoodSize: Number.parseInt(fieldOf(statement, "log") ?? "", 10),
  endorsed: fieldOf(statement, "by") !== undefined,
  statement,
});

/** Call in the new log. With a key, that must be the one that the old log's good part commits to. */
export function logSuccession(store: Writer, word: string, key: SuccessorKey | undefined, folders?: string[]) {
  const { succeeds: verifierKey, lastGoodSize: size } = successionOf(word);
  if (key) requireSuccessor(store, key, { verifierKey, size, generation: "former_successor" });
  const statement = key ? endorsed(word, key) : word;
  logStatement(store, statement, folders);
  return successionOf(statement);
}

export const unreachedWarning = (folder: string) =>
  `The succession could not be left in ${folder}. Mount it, and the new store's next \`memseal l3\` leaves it there.`;

export const afterSuccession = [
  "The successor key is spent. Make one for the new log now, with `memseal successor-key`, and anchor it.",
  "Anchor the new store to each network that the old one used, which posts the succession there, and to a new folder.",
];

/** Adds the successor key's signature to a succession that a recovery made without it. */
export async function endorse(store: Store, file: string): Promise<Succession & { warnings: string[] }> {
  const key = successorKeyAt(file);
  const succession = await store.write((writer) => {
    const statement = ownSuccession(writer);
    if (statement === undefined) {
      throw badInput("This store succeeds no other, so there is nothing to endorse.", "nothing_to_endorse");
    }
    const known = successionOf(statement);
    return known.endorsed ? known : logSuccession(writer, statement, key);
  });
  const unreached = leaveInFormerFolders(store.read(({ outside }) => outside.journal.announcements()));
  return { ...succession, warnings: [...unreached.map(unreachedWarning), ...afterSuccession] };
}
