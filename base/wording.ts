// The options that open a store, as a refusal names them.
import { asLibraryOption, type OptionSpeller } from "./error.js";

/** A server's store is opened by the command, so every door but the library speaks of flags. */
export const atOpening = (option: OptionSpeller, library: string, command: string) =>
  option === asLibraryOption ? `\`${library}\`` : command;

export const passphraseOption = (option: OptionSpeller) =>
  atOpening(option, "passphrase", "MEMSEAL_PASSPHRASE, --passphrase-file or --passphrase-command");

export const providerOption = (option: OptionSpeller) =>
  atOpening(option, "keyProvider", "--key-provider URI or MEMSEAL_KEY_PROVIDER");

export const keyringOption = (option: OptionSpeller) => atOpening(option, "keyring", "--keyring FILE");

export const IF_KEYRING_LOST =
  "If there is no good copy, take it out of a backup's key part as docs/keys.md shows, or recover the backup.";

/** One word of a command that a message offers to be pasted. */
export const shellWord = (text: string) => (/^[\w./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);
