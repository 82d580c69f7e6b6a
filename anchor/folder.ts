import * as fs from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { makeFolder, removeLeftovers, writeDurably } from "../base/durable-file.js";
import { badInput, MemsealError } from "../base/error.js";
import { readStart } from "../base/small-file.js";
import { parseBundle } from "../verify/core/bundle.js";
import { LIMITS } from "../verify/core/limits.js";
import type { VerifierKey } from "../verify/core/note.js";
import { asProblem } from "../verify/core/problem.js";
import { isBundleName, isOtherJson } from "../verify/log/folder.js";
import { HEARTBEAT_FILE } from "../verify/log/tiles.js";
import { isOwnBundle, manifestOf } from "./bundle.js";
import type { Destination, Differences, Found } from "./destination.js";
import { couldNotCheck, unlessRejected } from "./errors.js";
import { digestOf } from "./hash.js";
import { advance, checkNotWithdrawn, type Journal, type Trip, waitingParcel } from "./journal.js";
import { fileNameOf, OUR_BUNDLE_NAME } from "./places.js";
import { headOf, type LogHead } from "./source.js";

/** The same for every spelling of a path, before the folder is made and after. */
function realPath(path: string): string {
  return fs.existsSync(path) ? fs.realpathSync(path) : join(realPath(dirname(path)), basename(path));
}

export function outputFolder(path: string): string {
  if (path.trim() === "") throw badInput("The folder's name is empty.");
  const folder = realPath(resolve(path));
  let nearest = folder;
  while (!fs.existsSync(nearest)) nearest = dirname(nearest);
  if (!fs.statSync(nearest).isDirectory()) throw badInput(`${nearest} is a file, and a folder is needed.`, "bad_path");
  return folder;
}

/** Call before writing. A link that leads nowhere is how a disk that is not mounted looks from elsewhere. */
export function checkLinksLead(folder: string): void {
  for (let path = folder; !fs.existsSync(path); path = dirname(path)) {
    if (!fs.lstatSync(path, { throwIfNoEntry: false })) continue;
    throw couldNotCheck("destination_missing", `${path} links to something that is not there. Mount its disk.`);
  }
}

function bundleNames(folder: string): string[] {
  if (!fs.existsSync(folder)) return [];
  return fs
    .readdirSync(folder, { withFileTypes: true })
    .filter((item) => (item.isFile() || item.isSymbolicLink()) && isBundleName(item.name))
    .filter(({ name }) => name !== HEARTBEAT_FILE)
    .map(({ name }) => name);
}

function readBundle(path: string): Buffer {
  if (fs.statSync(path).size > LIMITS.bundleBytes) {
    throw new MemsealError("foreign_file", `${path} is too large to be a bundle. Move it away.`);
  }
  return fs.readFileSync(path);
}

/** It tells a folder that has lost its bundles from a mount point that never had them. Verifiers pass over hidden files. */
const MARK = ".memseal-anchors";
const markOf = ({ name }: VerifierKey) => `This folder holds the anchors of ${name}\n`;

export function isMarked(folder: string, key: VerifierKey): boolean {
  const [path, mark] = [join(folder, MARK), markOf(key)];
  return fs.existsSync(path) && readStart(path, mark.length).toString() === mark;
}

/** The newest of the trips whose files a folder has, and then each bundle of the store there that is no trip's. */
export function* headsInFolder(folder: string, key: VerifierKey, trips: Trip[]): Generator<LogHead> {
  const names = new Set(bundleNames(folder));
  const newest = trips.findLast(({ location = "" }) => names.has(location));
  if (newest) yield newest;
  for (const { location = "" } of trips) names.delete(location);
  for (const name of names) {
    const bundle = unlessRejected(() => parseBundle(readBundle(join(folder, name)), key));
    if (bundle) yield headOf(bundle.checkpoint);
  }
}

const unsound = (path: string, problem: string) => `${path} is not a sound bundle of this store (${problem}).`;

const damagedFile = (path: string, problem: string) =>
  new MemsealError("bundle_damaged", (option) => `${unsound(path, problem)} Run again with ${option("repair", true)}.`);

const foreignFile = (path: string, problem: string) =>
  problem === "format_unsupported"
    ? new MemsealError("format_too_new", `${path} was written by a newer memseal. Upgrade to anchor here.`)
    : new MemsealError("foreign_file", `${unsound(path, problem)} Move it away, or use a folder for this store alone.`);

/** A folder of bundles. Its files are the anchors, so one that is deleted is simply written again. */
export function openFolder(given: string, key: VerifierKey): Destination {
  const folder = outputFolder(given);
  checkLinksLead(folder);
  const read = (name: string) => readBundle(join(folder, name));

  async function compare(anchors: Trip[], { repair }: { repair: boolean }): Promise<Differences> {
    const known = new Set(anchors.filter(({ state }) => state === "anchored").map(({ digest }) => digest));
    const present = new Set<string>();
    const found: Found[] = [];
    for (const name of bundleNames(folder)) {
      const bytes = read(name);
      const digest = digestOf(bytes);
      if (present.has(digest)) continue;
      present.add(digest);
      if (known.has(digest)) continue;
      try {
        found.push(foundOf(name, bytes));
      } catch (error) {
        const { code } = asProblem(error);
        const wasOurs = anchors.some(({ location }) => location === name);
        if (wasOurs && !repair) throw damagedFile(join(folder, name), code);
        if (!wasOurs && !isOtherJson(bytes)) throw foreignFile(join(folder, name), code);
      }
    }
    return {
      found: found.sort(({ claims: a }, { claims: b }) => a.size - b.size || a.createdAt.localeCompare(b.createdAt)),
      lost: anchors.filter(({ digest, state }) => state === "anchored" && !present.has(digest)),
    };
  }

  async function deliver(trip: Trip, journal: Journal): Promise<Trip> {
    const { bundle } = waitingParcel(journal, trip);
    const location = fileNameOf(trip);
    makeFolder(folder, 0o777);
    // A run that was killed while writing leaves a temporary file, which may hold a body forgotten since.
    removeLeftovers(folder, (name) => OUR_BUNDLE_NAME.test(name));
    const sending = await advance(journal, trip, { state: "sending", location }, { bundle });
    checkNotWithdrawn(journal, sending);
    writeDurably(join(folder, location), bundle, { mode: 0o644 });
    if (!isMarked(folder, key)) writeDurably(join(folder, MARK), markOf(key), { mode: 0o644 });
    return advance(journal, sending, { state: "anchored", location });
  }

  function setAside({ location }: Trip): void {
    if (!location || !bundleNames(folder).includes(location)) return;
    if (isOwnBundle(read(location), key)) return;
    const path = join(folder, location);
    fs.renameSync(path, `${path}.damaged`);
  }

  function foundOf(name: string, bytes: Uint8Array): Found {
    const { size, logRoot, bundleRoot, leaves, createdAt, digest } = manifestOf(parseBundle(bytes, key), bytes);
    return {
      location: name,
      claims: { size, logRoot, bundleRoot, leaves, createdAt },
      is: (trip) => trip.digest === digest,
      fetch: async () => {
        const again = read(name);
        return { bundle: parseBundle(again, key), bytes: again };
      },
    };
  }

  return { place: { network: "folder", destination: folder }, keepsLostAnchors: false, compare, deliver, setAside };
}
