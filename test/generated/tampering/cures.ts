// What an owner does about a damaged store. Each works on a copy, and returns what became of it.

import { copyFileSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { facadeOver } from "../../../src/memory/memory.js";
import { openContext } from "../../../src/memory/open.js";
import { keysInSlots, keysOf } from "../../store/support.js";
import { applyEdit } from "./edits.js";
import { SEGMENT_SIZES } from "./world.js";

/** Resolves to what `use` does, or to the code with which the copy does not open. */
export async function onEditedCopy({ options, original }, edit, use) {
  const path = join(dirname(original), "copy", "memory.db");
  mkdirSync(dirname(path));
  try {
    copyFileSync(original, path);
    const keyring = options.keyring && `${path}.key`;
    if (keyring) copyFileSync(options.keyring, keyring);
    applyEdit(path, edit);
    const open = () => openContext({ ...options, path, keyring, pin: false }, SEGMENT_SIZES);
    const context = await open().catch((error) => error);
    if (!context.store) return `not opened: ${context.code}`;
    return await use(context, path).finally(() => context.store.close());
  } finally {
    rmSync(dirname(path), { recursive: true });
  }
}

/** The keys of all that can be forgotten. */
export const personalKeys = (context) =>
  keysOf(context).filter(({ owner, use }) => use === "body" && owner !== "store");

/** Whether any of some keys is left: as it was wrapped, anywhere in the file, or in a slot under the key tree of now. */
export function isAnyLeft(keys, context, path) {
  const [file, living] = [readFileSync(path), keysInSlots(context)];
  return keys.some(({ key, wrapped }) => file.includes(wrapped) || living.has(key.toString("hex")));
}

export const panicking = (keys) => async (context, path) => {
  const outcome = await facadeOver(context)
    .keys.panic("forget everything")
    .then(
      () => "logged",
      ({ message }) => (message.startsWith("Every key in the database was destroyed") ? "not logged" : message),
    );
  return isAnyLeft(keys, context, path) ? `${outcome}, and keys are left` : outcome;
};

/** Forgets a record whose body is gone. That needs a tombstone, which only a log that can be proven takes. */
export const forgetting = (id, keys) => async (context, path) => {
  const memory = facadeOver(context);
  try {
    const { erased } = await memory.forget(id);
    const own = keys.filter(({ owner }) => owner === id);
    return erased.includes(id) && !isAnyLeft(own, context, path) ? "forgotten" : "left";
  } catch (error) {
    const { problems } = await memory.verify();
    const isOfLog = ({ code }) => /^(entry_|log_|checkpoint_|head_damaged|schema_changed|tables_damaged)/.test(code);
    return /_damaged$/.test(error.code) && problems.some(isOfLog) ? "log beyond proof" : `refused: ${error.stack}`;
  }
};
