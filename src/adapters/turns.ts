// Long-term memory from a conversation's turns, for the frameworks that hand them over whole.
import { hash } from "node:crypto";
import type { Transaction } from "../memory/atomic.js";
import type { Memory } from "../memory/memory.js";
import type { ListOptions } from "../records/list.js";
import { stateRecords, writeState } from "./state.js";
import { asAgent, inOneScope, type UserOptions } from "./user.js";

/** The user's own words. Replies are left out: they restate what memory gave them, and would outlive its correction. */
export interface UserTurn {
  id: string;
  text: string;
}

/** An agent's text has a limit. A longer turn is cut at white space if it has any. */
const MAX_PIECE_LENGTH = 10_000;
const PIECE = /.{1,9999}(?:\s|$)|.{9999}/gsu;

function piecesOf(transaction: Transaction, words: string): string[] {
  const text = words.toWellFormed();
  // Masked before it is cut, so that no cut hides a secret.
  const pieces = text.length < MAX_PIECE_LENGTH ? [text] : (String(transaction.mask(text).value).match(PIECE) ?? []);
  return pieces.filter((piece) => piece.trim() !== "");
}

/** A turn's id may be of any length. */
const keyOf = (session: string, turn: string) => hash("sha256", JSON.stringify([session, turn]));

/** Release 1 noted turns without a key. Those come first. */
function unkeyedTurns(transaction: Transaction, place: ListOptions): Set<unknown> {
  const turns = new Set();
  for (const { key, meta } of stateRecords(transaction, place)) {
    if (key !== undefined) break;
    turns.add(meta.turn);
  }
  return turns;
}

async function keepNew(memory: Memory, { user, agent }: UserOptions, session: string, turns: UserTurn[]) {
  const owner = inOneScope(memory);
  const place = { collection: "kept turns", subject: user, session };
  const unseen = (transaction: Transaction) => {
    const unkeyed = unkeyedTurns(transaction, place);
    const isKept = (id: string) =>
      unkeyed.has(id) || !stateRecords(transaction, { ...place, key: keyOf(session, id) }).next().done;
    return turns.filter(({ id }) => !isKept(id)).map(({ id, text }) => ({ id, texts: piecesOf(transaction, text) }));
  };
  for (const { id, texts } of await owner.atomically(unseen, { readOnly: true })) {
    if (texts.length === 0) continue;
    await asAgent(owner, agent).rememberMany(texts.map((text) => ({ text, subject: user })));
    const note = { ...place, key: keyOf(session, id), meta: { turn: id } };
    await owner.atomically((transaction) => writeState(transaction, "Kept", note));
  }
}

/**
 * Writes each turn as the agent, and its id as the owner. So a turn that was held, corrected or forgotten is not
 * written again when the conversation is handed over again.
 */
export function turnKeeper(): typeof keepNew {
  // Calls are taken in order, since a framework may hand the same messages over again before they are written.
  let last = Promise.resolve();
  return (...parameters) => {
    const keep = () => keepNew(...parameters);
    last = last.then(keep, keep);
    return last;
  };
}
