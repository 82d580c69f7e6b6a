// A monitor's state, to bytes and back: docs/formats.md, "A monitor's state".
// It is the user's own file, and is trusted as the key is. The checksum finds damage, and no forgery.
import { equalBytes } from "@noble/ciphers/utils.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, hexToBytes } from "@noble/hashes/utils.js";
import { attempt, fromUtf8, utf8 } from "../core/encoding.js";
import { unusable } from "../core/problem.js";
import type { SignedHead } from "../log/consistency.js";
import type { KeptBundle } from "../log/evidence.js";
import type { KeptLog } from "../log/kept.js";
import type { Take } from "../log/packed.js";
import { Replayer } from "../log/replay.js";

const FAMILY = "memseal-monitor/";
const FIRST_LINE = `${FAMILY}1\n`;
const LINE_FEED = 0x0a;
export const CHECKSUM_BYTES = 32;

export interface MonitorState {
  /** "folder", "tiles", or the name of a network. */
  place: string;
  /** In Unix seconds: the last pass, and the last sign of life that it found. */
  passedAt: number;
  heardAt: number;
  /** The log of the key that the user gave, and then that of each key that was followed from it. */
  logs: WatchedLog[];
}

export interface WatchedLog {
  /** The verifier key's name and its public key in hex, with a `+` between. */
  key: string;
  /** For a key that was followed: the text of the succession that named it. */
  succession?: string;
  /** Only the last has it: nothing more is asked of a log that has been succeeded. */
  kept?: KeptLog;
}

const headToJson = <Head extends SignedHead>(head: Head) => ({ ...head, root: bytesToHex(head.root) });
const headFromJson = <Head extends { root: string }>(head: Head) => ({ ...head, root: hexToBytes(head.root) });

const bundleToJson = (bundle: KeptBundle) => ({
  ...bundle,
  checkpoint: headToJson(bundle.checkpoint),
  consistency: bundle.consistency.map(bytesToHex),
});
const bundleFromJson = (bundle: ReturnType<typeof bundleToJson>): KeptBundle => ({
  ...bundle,
  checkpoint: headFromJson(bundle.checkpoint),
  consistency: bundle.consistency.map(hexToBytes),
});

function packLog({ replay: { tree, rules, confirmed }, sources }: KeptLog) {
  const { lists, packed } = rules.pack();
  const json = {
    entries: tree.size,
    confirmed: confirmed && headToJson(confirmed),
    lists,
    sources: sources.map((source) => ({ ...source, bundle: source.bundle && bundleToJson(source.bundle) })),
  };
  return { json, packed: [...tree.pack(), ...packed] };
}

type LogJson = ReturnType<typeof packLog>["json"];
type Header = Omit<MonitorState, "logs"> & { logs: (Omit<WatchedLog, "kept"> & { kept?: LogJson })[] };

function unpackLog({ entries, confirmed, lists, sources }: LogJson, take: Take): KeptLog {
  const replay = new Replayer();
  replay.tree.unpack(entries, take);
  replay.rules.unpack(entries, lists, take);
  replay.confirmed = confirmed && headFromJson(confirmed);
  return {
    replay,
    entries,
    sources: sources.map((one) => ({ ...one, bundle: one.bundle && bundleFromJson(one.bundle) })),
  };
}

export function encodeState(state: MonitorState): Uint8Array {
  const packs = state.logs.map(({ kept }) => kept && packLog(kept));
  const header: Header = { ...state, logs: state.logs.map((log, i) => ({ ...log, kept: packs[i]?.json })) };
  const parts = [utf8(`${FIRST_LINE}${JSON.stringify(header)}\n`), ...packs.flatMap((pack) => pack?.packed ?? [])];
  const bytes = new Uint8Array(parts.reduce((length, part) => length + part.length, CHECKSUM_BYTES));
  let at = 0;
  for (const part of parts) {
    bytes.set(part, at);
    at += part.length;
  }
  bytes.set(sha256(bytes.subarray(0, at)), at);
  return bytes;
}

/** What cannot be read is refused. To take it for a first run would forget all that was seen. */
export function decodeState(bytes: Uint8Array): MonitorState {
  const begins = (text: string) => equalBytes(bytes.subarray(0, text.length), utf8(text));
  if (!begins(FAMILY)) {
    const what = bytes.length === 0 ? "is empty" : "is some other kind of file";
    throw unusable("state_damaged", `The state ${what}. For a first run, name a file that does not exist yet.`);
  }
  const body = bytes.subarray(0, -CHECKSUM_BYTES);
  const isWhole = equalBytes(sha256(body), bytes.subarray(-CHECKSUM_BYTES));
  if (isWhole && !begins(FIRST_LINE)) throw unusable("state_foreign", "The state was written by a newer verifier.");
  const state = isWhole && attempt(() => readState(body));
  if (state) return state;
  const cure = "Put back a copy, or remove it to start again without what it had seen.";
  throw unusable("state_damaged", `The state is damaged. ${cure}`);
}

function readState(body: Uint8Array): MonitorState | undefined {
  let at = body.indexOf(LINE_FEED, FIRST_LINE.length) + 1;
  const header: Header = JSON.parse(fromUtf8(body.subarray(FIRST_LINE.length, at)));
  const take: Take = (length) => {
    at += length;
    if (at > body.length) throw new RangeError("The state is cut short.");
    return body.subarray(at - length, at);
  };
  const logs = header.logs.map((log) => ({ ...log, kept: log.kept && unpackLog(log.kept, take) }));
  return at === body.length ? { ...header, logs } : undefined;
}
