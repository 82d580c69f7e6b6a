// What opens a keyring.
import { badInput, MemsealError } from "../base/error.js";
import { atOpening, passphraseOption, providerOption } from "../base/wording.js";
import { GivenPassphrase } from "./given-passphrase.js";
import type { Epoch, Lock, ScryptParameters } from "./lock.js";
import { GivenProvider } from "./providers/given-provider.js";
import type { KeyProvider } from "./providers/provider.js";

export type Secret = GivenPassphrase | GivenProvider;

export interface SecretOptions {
  passphrase?: string | undefined;
  keyProvider?: string | KeyProvider | undefined;
  keyring?: string | undefined;
}

export async function secretOf({ passphrase, keyProvider, keyring }: SecretOptions): Promise<Secret | undefined> {
  if (keyProvider === undefined) return GivenPassphrase.ifAny(passphrase);
  if (passphrase === undefined && keyring === undefined) return GivenProvider.of(keyProvider);
  throw badInput(
    (option) =>
      `With a key provider (${providerOption(option)}) there is no passphrase and no keyring file. Give one or the other.`,
    "bad_key_provider",
  );
}

export const providerRequired = () =>
  new MemsealError(
    "key_provider_required",
    (option) => `The keys are under a key provider. Name it with ${providerOption(option)}.`,
  );

export const providerUnused = () =>
  new MemsealError(
    "key_provider_unused",
    (option) =>
      `The keys are not under a key provider, so it would protect nothing. Leave it out and, to move them there, use ${atOpening(option, "memory.keys.useProvider(uri)", "`memseal rekey --new-key-provider URI`")}.`,
  );

/** Undefined for a keyring in the clear. */
export function lockOf(
  { scrypt, epoch }: { scrypt?: ScryptParameters | undefined; epoch?: Epoch | undefined },
  secret: Secret | undefined,
): Lock | undefined {
  if (secret instanceof GivenProvider) {
    if (!epoch) throw providerUnused();
    return secret.lockFor(epoch);
  }
  if (epoch) throw providerRequired();
  if (!scrypt) return undefined;
  if (secret) return secret.lockFor(scrypt);
  throw new MemsealError(
    "passphrase_required",
    (option) => `The keyring is protected. Give its passphrase (${passphraseOption(option)}).`,
  );
}
