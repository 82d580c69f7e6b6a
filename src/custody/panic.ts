import { MemsealError } from "../../base/error.js";
import type { Writing } from "../records/context.js";
import { type Context, commit } from "../records/context.js";
import { erase } from "../records/forget/forget.js";
import { loadParty } from "../records/parties.js";
import { type KeyEvent, keyHistory } from "../store/keys/key-history.js";
import { otherKeyrings } from "../store/keys/keyring-place.js";
import { wipe } from "../store/keys/wipe.js";
import { custodyOf } from "../store/parts.js";
import type { Reader } from "../store/reader.js";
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

/** Legal holds give way, and the request's entry says how many did. */
function forgetEverything(context: Writing) {
  const { store } = context;
  const records = [...Array.from(store.projections.records(), ({ seq }) => seq), ...store.projections.lostRecords()];
  // One too damaged to open goes like the rest.
  const parties = store.projections
    .parties()
    .map((seq) => loadParty(store, seq) ?? { seq, id: "", name: "", scope: "", state: {} });
  return erase(context, { records: records.sort((a, b) => a - b), derived: [], parties }, "panic", {
    overrideHolds: true,
  });
}

export async function panic(context: Context, phrase: string, wipeLocal: boolean): Promise<Panic> {
  if (typeof phrase !== "string" || phrase.trim().toLowerCase().split(/\s+/).join(" ") !== PANIC_PHRASE) {
    throw new MemsealError("not_confirmed", `Nothing was forgotten. The phrase is "${PANIC_PHRASE}", in full.`);
  }
  const { store } = context;
  const { erased, parties } = await commit(context, forgetEverything);
  const { purged } = await rotate(store);
  const { keyring, files } = custodyOf(store);
  const unreached = store.read((reader) => ({
    backups: keyHistory(reader).backups,
    anchors: anchorsOf(reader),
    disclosures: reader.projections.events("disclosure").length,
    keyrings: otherKeyrings(keyring.store, files.keyring),
  }));
  return { records: erased.length, parties, purged, wiped: wipeLocal ? await wipe(store) : [], unreached };
}
