import { accessSync, constants, lstatSync } from "node:fs";
import { dirname } from "node:path";
import { attempt } from "../../base/attempt.js";
import { badInput, MemsealError } from "../../base/error.js";
import { expandPath } from "../../base/paths.js";
import { writeCredential } from "../../keys/credential.js";
import { type Context, commit } from "../records/context.js";
import { restateKeyring } from "../store/keys/rotation.js";
import { custodyOf } from "../store/parts.js";

export interface NewCredential {
  file: string;
  verifierKey: string;
  warnings: string[];
}

const CREDENTIAL_THEFT =
  "A credential can sign as the store, and cannot be revoked. If one is stolen, the log needs a succession (`memseal succeed`).";

/** Before anything is logged. */
function requireVacant(file: string): void {
  if (attempt(() => lstatSync(file))) throw new MemsealError("output_exists", `${file} exists. Choose another file.`);
  if (attempt(() => accessSync(`${dirname(file)}/`, constants.W_OK) ?? true)) return;
  throw badInput(`${dirname(file)} is not a folder that can be written to.`, "bad_path");
}

/** It is logged first, so that no credential exists that the log does not know of. */
export async function makeCredential(context: Context, given: string): Promise<NewCredential> {
  const { store } = context;
  const file = expandPath(given);
  requireVacant(file);
  const wasOfRelease1 = custodyOf(store).keyring.opensFormat1;
  if (wasOfRelease1) await restateKeyring(store, { opensFormat1: undefined });
  await commit(context, (writing) => writing.store.appendEvent("credential"));
  writeCredential(file, custodyOf(store).keyring);
  const warnings = [CREDENTIAL_THEFT];
  if (wasOfRelease1) warnings.push("Back up again: with a key part of release 1, a recovery trusts what it signs.");
  return { file, verifierKey: store.verifierKey, warnings };
}
