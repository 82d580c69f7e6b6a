// A signed head cannot be taken back. So none leaves unless it extends all that the store is known to have published.

import { badInput, MemsealError } from "../base/error.js";
import { couldNotCheck, isUnreadable, wouldFork } from "./errors.js";
import { headsInFolder, isMarked, outputFolder } from "./folder.js";
import { hex } from "./hash.js";
import { isOpen, type Journal, NETWORK_NAMES, type PlaceNote } from "./journal.js";
import { addressOf, destinationsOf, holdsLog, isAt, isOnDisk, type PlaceAddress, rememberedPlaces } from "./places.js";
import { largest } from "./publish/backlog.js";
import { headOf, type LogHead, type LogSource, type SignedLog, signedLogOf } from "./source.js";
import { storeSucceeded } from "./succession.js";
import { headOfTiles } from "./tiles.js";
import { cosign, type Witness, witnessAddress } from "./witness.js";

const READ_ONLY = ["store_not_writable", "store_elsewhere"];

const resetCure = (place: string) => `run \`memseal l3 reset ${place}\` (in a program, \`l3.reset\`)`;

function unreadError(note: PlaceNote): MemsealError {
  const remote =
    note.kind === "witness" ? "Name that witness" : "Anchor there first, through a node that has its history";
  const look = isOnDisk(note) ? "Mount it" : remote;
  return couldNotCheck(
    "destination_missing",
    `Since its recovery, this store has not seen what it published at ${note.place}, which may be ahead of it. ` +
      `${look} or, if that is gone for good, ${resetCure(note.place)}.`,
  );
}

function missingError(folder: string, isRemembered: boolean): MemsealError {
  const [why, otherwise] = isRemembered
    ? ["which has published there before", "if its files are gone for good"]
    : ["which was recovered without anchors and may have published there after its backup", "if it is new"];
  return couldNotCheck(
    "destination_missing",
    `${folder} holds nothing of this store, ${why}. Mount its disk or, ${otherwise}, ${resetCure(folder)} first.`,
  );
}

export interface JournalledLog {
  source: LogSource;
  journal: Journal;
  byCredential?: true;
}

class ForkFound extends Error {
  constructor(readonly note: PlaceNote) {
    super();
  }
}

/** Its checks never wait, so nothing in this process can come between them and the step that they allow. */
export class ForkGuard {
  private constructor(
    readonly log: SignedLog,
    private readonly journal: Journal,
  ) {}

  /** Runs `work` with a guard over the log as it is now. A fork that it finds is noted, as the next run may not see it. */
  static async over<T>({ source, journal }: JournalledLog, work: (guard: ForkGuard) => Promise<T>): Promise<T> {
    const retirement = journal.retirement();
    if (retirement) throw storeSucceeded(retirement);
    const guard = new ForkGuard(signedLogOf(source), journal);
    try {
      return await work(guard);
    } catch (error) {
      if (!(error instanceof ForkFound)) throw error;
      await guard.remember(error.note);
      throw wouldFork(error.note.place, error.note.size);
    }
  }

  /** The same for work that must change nothing. */
  static async watching<T>({ source, journal }: JournalledLog, work: (guard: ForkGuard) => Promise<T>): Promise<T> {
    try {
      return await work(new ForkGuard(signedLogOf(source), journal));
    } catch (error) {
      throw error instanceof ForkFound ? wouldFork(error.note.place, error.note.size) : error;
    }
  }

  /** Call with a signed head that was found at `address`. */
  checkExtends(address: PlaceAddress, { size, logRoot }: LogHead): void {
    const { source } = this.log;
    if (size <= source.size() && hex(source.rootAt(size)) === logRoot) return;
    const { urls } = this.journal.notes().find(isAt(address)) ?? {};
    throw new ForkFound({ kind: address.kind, place: address.place, size, urls, isForked: true });
  }

  checkNoForkSeen(among = this.journal.notes()): void {
    const fork = among.find(({ isForked }) => isForked);
    if (fork) throw wouldFork(fork.place, fork.size);
  }

  /** A folder with nothing of the store's in it may be a bare mount point. All would be taken for lost there. */
  checkMounted(address: PlaceAddress): void {
    if (!isOnDisk(address)) return;
    const [anyHead] = this.#headsAt(address);
    if (anyHead || (address.kind === "folder" && isMarked(address.place, this.log.key))) return;
    const places = rememberedPlaces(this.journal).filter(holdsLog);
    if (places.some(isAt(address))) throw missingError(address.place, true);
    const isDeclaredNew = this.journal.notes().some(({ place }) => place === address.place);
    if (places.length === 0 && this.journal.wasRecovered() && !isDeclaredNew) throw missingError(address.place, false);
  }

  /** Call with the size that a destination was found to hold. */
  checkSeenWhole(address: PlaceAddress, size: number): void {
    const note = this.journal.notes().find(isAt(address));
    if (note?.isUnread && size < note.size) throw unreadError(note);
  }

  /** Another folder may be ahead of this copy of the store. `asked` are the places that the run itself consults. */
  checkElsewhere(asked: PlaceAddress[]): void {
    for (const note of rememberedPlaces(this.journal)) {
      if (asked.some(isAt(note))) continue;
      const size = this.#sizeAt(note);
      if (note.isUnread && size < note.size) throw unreadError(note);
    }
  }

  /** The log with its head cosigned by every witness, each of which is remembered. */
  async cosigned(witnesses: Witness[]): Promise<SignedLog> {
    const head = await cosign(this.log, witnesses);
    for (const witness of witnesses)
      await this.remember({ ...witnessAddress(witness), size: head.size, witness: witness.kept });
    return { ...this.log, head };
  }

  /** Tiles and cosignatures need no journal, and a store that cannot be written cannot go its own way. */
  async remember(note: PlaceNote, isNamed = false): Promise<void> {
    try {
      await this.journal.note(note, isNamed);
    } catch (error) {
      if (!(error instanceof MemsealError && READ_ONLY.includes(error.code))) throw error;
    }
  }

  /** Gives a destination up. The next run there starts it afresh. */
  async reset(name: string): Promise<{ place: string }> {
    const places = destinationsOf(this.journal);
    const isNetwork = NETWORK_NAMES.some((network) => network === name);
    const named = places.find(({ place }) => place === name || `${place}/` === name)?.place;
    const place = isNetwork ? name : (named ?? outputFolder(name));
    const known = places.filter((note) => note.place === place);
    const isNewFolder = known.length === 0 && !isNetwork && this.journal.wasRecovered();
    if (known.length === 0 && !isNewFolder) {
      throw badInput(`This store does not publish to ${place}, so there is nothing to reset.`, "destination_unknown");
    }
    const addresses: PlaceAddress[] = isNewFolder ? [{ kind: "folder", place }] : known;
    // A fork that is in plain sight is not to be waved away, and a network's stays in sight.
    this.checkNoForkSeen(known.filter((note) => !isOnDisk(note)));
    for (const address of addresses) this.#sizeAt(address);
    for (const { kind } of addresses) await this.journal.note({ kind, place, size: 0, isReset: true });
    for (const trip of this.journal.trips().filter(isOpen)) {
      if (addressOf(trip).place === place && trip.state !== "submitted") await this.journal.withdraw(trip);
    }
    return { place };
  }

  /** How far a folder has come. Throws if the log does not extend it. */
  #sizeAt(address: PlaceAddress): number {
    const heads = this.#visibleHeadsAt(address);
    for (const head of heads) this.checkExtends(address, head);
    return largest(heads.map(({ size }) => size));
  }

  /** A disk that fails, or that holds another's files, must not stop the store from publishing elsewhere. */
  #visibleHeadsAt(address: PlaceAddress): LogHead[] {
    try {
      return [...this.#headsAt(address)];
    } catch (error) {
      if (isUnreadable(error)) return [];
      throw error;
    }
  }

  #headsAt({ kind, place }: PlaceAddress): Iterable<LogHead> {
    if (kind === "folder") return headsInFolder(place, this.log.key, this.journal.trips(place));
    const head = kind === "tiles" ? headOfTiles(place, this.log.key) : undefined;
    return head ? [headOf(head)] : [];
  }
}
