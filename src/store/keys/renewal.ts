// Each erasure moves the master key one step on. The log holds the steps, so a keyring that is behind can follow.
import { afterErasure, type Keyring, masterKeyId } from "../../../keys/keyring.js";
import { readHead } from "../sqlite/database.js";
import type { Sql } from "../sqlite/sql.js";

const ERASURES = `SELECT seq, json FROM entries WHERE instr(json, '"type":"erasure"') AND seq >= ? ORDER BY seq`;

/** Erasures of release 1 moved no key. A keyring that has taken no step yet learns from the head where they end. */
const firstStep = (sql: Sql, { since }: Keyring) => (since > 0 ? since : (readHead(sql).steps_from ?? Infinity));

/** The keyring after each erasure from entry `first` on. */
function* stepsOf(sql: Sql, keyring: Keyring, first: number): Generator<Keyring> {
  let stepped = keyring;
  for (const erasure of sql.paged<{ seq: number; json: string }>(ERASURES, first)) {
    stepped = afterErasure(stepped, erasure);
    yield stepped;
  }
}

export function afterErasures(sql: Sql, keyring: Keyring, first: number): Keyring {
  let last = keyring;
  for (last of stepsOf(sql, keyring, first));
  return last;
}

/**
 * The keyring with the master key that the database is under: itself, or one that it leads to. Undefined if there is none.
 * Its own is known to have fitted the first `seen` entries.
 */
export function fitted(sql: Sql, keyring: Keyring, seen = 0): Keyring | undefined {
  const { master_key_id } = readHead(sql);
  const fits = ({ master }: Keyring) => masterKeyId(master) === master_key_id;
  if (fits(keyring)) return keyring;
  for (const stepped of stepsOf(sql, keyring, Math.max(firstStep(sql, keyring), seen))) {
    if (fits(stepped)) return stepped;
  }
  return undefined;
}

/**
 * The keyring of a rotation that was cut short, as it is to be finished. Its master key may wrap all that lived then, in
 * frames that were never committed, so it too moves on from each erasure since.
 */
export const resumed = (sql: Sql, keyring: Keyring) => afterErasures(sql, keyring, firstStep(sql, keyring));

/** As `fitted`, for either side of a rotation that may have been cut short. */
export function fittedEither(sql: Sql, { previous, ...keyring }: Keyring): Keyring | undefined {
  return fitted(sql, keyring) ?? (previous && fitted(sql, { ...keyring, master: previous }));
}
