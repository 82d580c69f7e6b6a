// Commands that read nothing sealed go on without the store's secret.
import type { Command } from "commander";
import { MemsealError } from "../../base/error.js";
import { openMemory } from "../memory/open.js";
import { type Anchoring, openAnchoring } from "../memory/open-anchoring.js";
import { setStatus } from "./output.js";
import { openFor, storeOptions, storePath } from "./session.js";

export const CREDENTIAL_HELP = "anchor with a credential from `l3 credential`, and with no passphrase or keyring";

const SECRET_MISSING = ["passphrase_required", "key_provider_required"];
const hasCode = (error: unknown, codes: string[]) => error instanceof MemsealError && codes.includes(error.code);

function openKeyless(command: Command): Promise<Anchoring> {
  const { credential, keyring, pin } = command.optsWithGlobals();
  return openAnchoring({ path: storePath(command), credential, keyring, pin });
}

/** With its master key more can be checked, so a secret that is at hand is used. Only a store of format 1 asks for one. */
async function openToLook(command: Command): Promise<Anchoring> {
  try {
    return await openMemory({ ...storeOptions(command), create: false });
  } catch (error) {
    if (!hasCode(error, SECRET_MISSING)) throw error;
  }
  return openKeyless(command).catch((error) => {
    if (!hasCode(error, ["secret_required"])) throw error;
    return openFor(command);
  });
}

const using =
  (openAsOwner: (command: Command) => Promise<Anchoring>) =>
  async <Result>(command: Command, use: (store: Anchoring) => Promise<Result>): Promise<Result> => {
    const store = await (command.optsWithGlobals().credential === undefined ? openAsOwner : openKeyless)(command);
    try {
      return await use(store);
    } finally {
      setStatus("");
      await store.close();
    }
  };

/** With `--credential`, or else as the owner. */
export const withSigner = using(openFor);

/** For a command that signs nothing. */
export const withPublicPart = using(openToLook);
