import { attempt } from "../../base/attempt.js";
import { MemsealError } from "../../base/error.js";
import type { Writing } from "../records/context.js";
import { type Context, commit } from "../records/context.js";
import { nameless } from "../records/forget/damage.js";
import { logRequest } from "../records/forget/erase.js";
import { refuseHeld } from "../records/forget/legal-hold.js";
import { loadParty } from "../records/parties.js";
import { makeWayForErasure } from "../store/check/mend.js";
import { Epochs } from "../store/keys/epochs.js";
import { type KeyEvent, keyHistory } from "../store/keys/key-history.js";
import { otherKeyrings } from "../store/keys/keyring-place.js";
import { destroyEveryKey, wipe } from "../store/keys/wipe.js";
import { custodyOf } from "../store/parts.js";
import type { Reader } from "../store/reader.js";
import { isDamage } from "../store/sqlite/database.js";
import type { Store } from "../store/store.js";
import { rotate } from "./rotation.js";

export const PANIC_PHRASE = "forget everything";

export interface Panic {
  /** How many records and parties were forgotten. */
  records: number;
  parties: number;
  purged: boolean;
  /** The files that `wipeLocal` removed. */
  wiped: string[];
  /** Copies that are beyond the store's reach. A key part opens its data parts, and ciphertext in anchors. */
  unreached: {
    backups: KeyEvent[];
    anchors: { network: string; destination: string; bundles: number; bodies: number }[];
    /** Each holds the key of one record. */
    disclosures: number;
    /** Keyrings in the data folder of databases that this one was recovered from, or that were recovered from it. */
    keyrings: string[];
    /** The keys in a provider that open earlier copies of the database, until `shred` destroys them. */
    epochs: string[];
  };
}

function anchorsOf(store: Reader): Panic["unreached"]["anchors"] {
  const places = new Map<string, Panic["unreached"]["anchors"][number]>();
  for (const { network, destination, state, bodies } of store.outside.journal.trips()) {
    if (state === "prepared") continue;
    const place = places.get(destination) ?? { network, destination, bundles: 0, bodies: 0 };
    places.set(destination, { ...place, bundles: place.bundles + 1, bodies: place.bodies + bodies });
  }
  return [...places.values()];
}

/** Legal holds give way, and the request's entry says how many did. Unlike other erasures it lists no id, and opens no index. */
function forgetEverything({ store, index }: Writing) {
  const { catalog } = store;
  makeWayForErasure(store);
  const living = Array.from(catalog.records(), ({ seq }) => seq);
  const records = [...living, ...catalog.hiddenRecords(), ...catalog.lostRecords()].sort((a, b) => a - b);
  // One too damaged to open goes like the rest.
  const parties = catalog.parties().map((seq) => loadParty(store, seq) ?? nameless(seq));
  if (records.length + parties.length > 0) {
    const holds_overridden = refuseHeld(store, records, parties, true) || undefined;
    const erasure = logRequest(store, { selector: "panic", holds_overridden });
    for (const seq of records) store.erase(seq, erasure);
    for (const { seq } of parties) store.erase(seq, erasure);
    index.rebuild(store);
  }
  return { records: records.filter((seq) => !catalog.isHidden(seq)).length, parties: parties.length };
}

async function forgetAndRotate(context: Context) {
  const forget = (writing: Writing) => writing.store.despiteDamage(() => forgetEverything(writing));
  const counts = await commit(context, forget, false, "anything");
  const { purged } = await rotate(context.store, undefined, { despite: "anything" });
  return { ...counts, purged };
}

/** Nothing is signed on top of a log that cannot be proven. Its keys go all the same, or damage would protect them. */
async function destroyUnlogged(store: Store, failure: unknown, wipeLocal: boolean) {
  if (!isDamage(failure)) throw failure;
  const count = ({ catalog }: Reader) => ({
    records: [...catalog.records()].length,
    parties: catalog.parties().length,
  });
  const counts = attempt(() => store.read(count, { despite: "anything" })) ?? { records: 0, parties: 0 };
  const purged = destroyEveryKey(store) && (await store.purge()) !== "reader";
  if (wipeLocal) return { ...counts, purged };
  const done = purged ? "Every key in the database was destroyed" : "Keys may be left in the database";
  throw new MemsealError(
    failure.code,
    (option) =>
      `${done}. The store is too damaged to log a panic or to change its master key, so its keyring still opens older copies. To remove the store and its keyring, panic again with ${option("wipeLocal", true)}.`,
  );
}

/** As far as the store can still tell. */
function unreachedBy(store: Store): Panic["unreached"] {
  const { keyring, files } = custodyOf(store);
  const known = <Found>(find: (reader: Reader) => Found) =>
    attempt(() => store.read((reader) => reader.despiteDamage(() => find(reader)), { despite: "anything" }));
  return {
    backups: known((reader) => keyHistory(reader).backups) ?? [],
    anchors: known(anchorsOf) ?? [],
    disclosures: known(({ catalog }) => catalog.events("disclosure").length) ?? 0,
    keyrings: otherKeyrings(keyring.store, files.keyring),
    epochs: known((reader) => Epochs.of(reader).living.map(({ id }) => id)) ?? [],
  };
}

export async function panic(context: Context, phrase: string, wipeLocal: boolean): Promise<Panic> {
  if (typeof phrase !== "string" || phrase.trim().toLowerCase().split(/\s+/).join(" ") !== PANIC_PHRASE) {
    throw new MemsealError("not_confirmed", `Nothing was forgotten. The phrase is "${PANIC_PHRASE}", in full.`);
  }
  const { store } = context;
  const done = await forgetAndRotate(context).catch((error) => destroyUnlogged(store, error, wipeLocal));
  const unreached = unreachedBy(store);
  const purged = done.purged && (await store.purge()) !== "shred";
  return { ...done, purged, wiped: wipeLocal ? await wipe(store) : [], unreached };
}
