// Where the logs of a line of successors lie: in the folders that the user gave, or on one network.
import { readBundleJson } from "../core/bundle.js";
import { attempt, fromUtf8, isObject } from "../core/encoding.js";
import { LIMITS } from "../core/limits.js";
import type { VerifierKey } from "../core/note.js";
import { badUsage, type Problem } from "../core/problem.js";
import type { Evidence } from "../log/evidence.js";
import { type Folder, fromFolder, readWithin } from "../log/folder.js";
import type { KeptLog } from "../log/kept.js";
import { fromTiles } from "../log/tiles.js";
import { fromNetwork, type SaveBundle } from "../solana/evidence.js";
import type { Endpoints } from "../solana/networks.js";
import { readStatements } from "./files.js";

export interface Places {
  /** What a monitor's state is bound to. */
  name: string;
  /** With `kept`, a network is asked only for what is new. */
  evidenceOf(key: VerifierKey, kept?: KeptLog): Promise<Evidence>;
  /** The statements in the folders. Those of a network come with each key's evidence. */
  statements: string[];
  /** The name of the log that each folder claims to hold, if it holds any. */
  origins: (string | undefined)[];
}

export const onNetwork = (network: Endpoints, save?: SaveBundle): Places => ({
  name: network.network.name,
  evidenceOf: (key, kept) => fromNetwork(key, network, save, kept?.sources),
  statements: [],
  origins: [],
});

const originIn = (note: unknown) => (typeof note === "string" ? /^memseal\/\w+(?=\n)/.exec(note)?.[0] : undefined);

/** It only sorts the folders. Every file in one is then checked under the key of that name. */
async function originOf(folder: Folder): Promise<string | undefined> {
  if ("tiles" in folder) {
    const note = await folder.tiles("checkpoint", LIMITS.noteBytes);
    return originIn(note && attempt(() => fromUtf8(note)));
  }
  for (const file of folder.folder.toSorted((a, b) => a.size - b.size)) {
    const bytes = await readWithin(LIMITS.bundleBytes, file);
    const log = attempt(() => readBundleJson(bytes))?.log;
    const origin = isObject(log) && originIn(log.checkpoint);
    if (origin) return origin;
  }
  return undefined;
}

function evidenceIn(folders: Folder[], key: VerifierKey): Evidence | Promise<Evidence> {
  const [tiles] = folders.filter((folder) => "tiles" in folder);
  if (!tiles) return fromFolder(folders.flatMap((folder) => ("folder" in folder ? folder.folder : [])));
  if (folders.length > 1) throw badUsage("Give one place for each log: its tiles, or its bundles.");
  return fromTiles(key, tiles.tiles);
}

/** Unless they are `sorted` by whose log they hold, all the folders are taken for that of any key. */
export async function inFolders(given: Folder[], sorted: boolean): Promise<Places> {
  const folders: { folder: Folder; origin: string | undefined; texts: string[]; unread: Problem[] }[] = [];
  for (const folder of given) {
    const origin = sorted ? await originOf(folder) : undefined;
    folders.push({ folder, origin, ...(await readStatements(folder)) });
  }
  const statements = folders.flatMap(({ texts }) => texts);
  return {
    name: given.slice(-1).some((folder) => "tiles" in folder) ? "tiles" : "folder",
    statements,
    origins: folders.map(({ origin }) => origin),
    async evidenceOf(key) {
      const its = folders.filter(({ origin }) => !sorted || origin === key.name);
      const evidence = await evidenceIn(
        its.map(({ folder }) => folder),
        key,
      );
      const timestamps = its.flatMap(({ folder }) => ("folder" in folder && folder.timestamps) || []);
      // A folder with no log in it is there for its statements.
      const unread = folders.filter(({ origin = key.name }) => origin === key.name).flatMap(({ unread }) => unread);
      return { ...evidence, statements, timestamps, problems: [...evidence.problems, ...unread] };
    },
  };
}
