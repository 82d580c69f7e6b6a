// Finds all that a recovery can be made from.
import { readdirSync } from "node:fs";
import type { AnchorPlace } from "../../anchor/read-back/fetch-log.js";
import { badInput } from "../../base/error.js";
import { expandPath } from "../../base/paths.js";
import { ForkedAnchors } from "../store/backup/copy-log.js";
import { findDataPart } from "../store/backup/data-part.js";
import type { KeyPart } from "../store/backup/key-part.js";
import type { Choices, Sources } from "../store/backup/plan.js";

export async function findSources(
  keys: KeyPart,
  options: { data?: string; anchors?: AnchorPlace; withoutAnchors?: boolean },
): Promise<Sources> {
  const given = options.data === undefined ? undefined : expandPath(options.data);
  const data = given === undefined ? undefined : findDataPart(given, keys);
  let place = options.anchors;
  if (given !== undefined && !data) {
    const holdsBundles = !place && !options.withoutAnchors && readdirSync(given).some((name) => name.endsWith(".json"));
    if (!holdsBundles) throw badInput(`${given} holds no data part.`, "not_a_data_part");
    place = { from: given };
  }
  const named = options.withoutAnchors ? [] : (keys.publications?.places ?? []);
  if (!place && named.length === 0) return { keys, data, anchors: [], unread: [] };
  if (place && "from" in place) place = { from: expandPath(place.from) };
  const { readBack } = await import("../../anchor/read-back/read-back.js");
  return { keys, data, ...(await readBack(keys.checkpoints.verifierKey, named, place)) };
}

/** Anchors of a fork never stop being there, so a caller who accepts a new and older log can get past them. */
export async function pastForks<Result>(
  sources: Sources,
  choices: Choices,
  build: (sources: Sources) => Promise<Result>,
): Promise<Result> {
  try {
    return await build(sources);
  } catch (error) {
    if (!(error instanceof ForkedAnchors && choices.asNew && choices.acceptOlder && sources.data)) throw error;
    const rest = {
      ...sources,
      anchors: sources.anchors.filter((log) => log !== error.log),
      unread: [...sources.unread, { note: error.log.at, why: "it is the log of a copy that went another way" }],
    };
    return pastForks(rest, choices, build);
  }
}
