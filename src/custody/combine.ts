// The way into a store with legacy shares.
import * as z from "zod";
import { badInput } from "../../base/error.js";
import { shortText } from "../../base/fields.js";
import { parse, refuseUnknown } from "../../base/parse.js";
import { expandPath } from "../../base/paths.js";
import { GivenPassphrase } from "../../keys/given-passphrase.js";
import { type GivenShare, MAX_SHARES, unlockWithShares } from "../../keys/legacy.js";
import { type Secret, secretOf } from "../../keys/secret.js";
import { contextOver } from "../memory/context.js";
import { checkedClock, type OpenOptions } from "../memory/open.js";
import { migrate } from "../store/format-1/migrate.js";
import type { NamedFiles } from "../store/keys/keyring-place.js";
import { relock } from "../store/keys/keyring-steps.js";
import { storedKeyringOf } from "../store/keys/rotation.js";
import { openStore } from "../store/open.js";
import { pinOption } from "../store/pin.js";
import type { Store } from "../store/store.js";
import { type PassphraseOptions, rekeyTo } from "./rekey.js";
import { type Rotation, rotate } from "./rotation.js";

/** A function is called only once the shares have been accepted, so that a person is not asked in vain. */
export type NewPassphrase = string | (() => Promise<string>);

export interface CombineOptions
  extends Pick<OpenOptions, "path" | "keyring" | "keyProvider" | "clock" | "adopt" | "pin">,
    PassphraseOptions {
  shares: GivenShare[];
  newPassphrase: NewPassphrase;
}

const named = z.strictObject({ name: z.string(), text: z.string().max(65_536) });
const sharesInput = z.array(z.union([named.shape.text, named])).max(MAX_SHARES);
export const filesInput = z.object({ path: shortText, keyring: shortText.optional(), shares: sharesInput.optional() });
const combineInput = filesInput.required({ shares: true }).extend({
  adopt: z.literal("moved", 'must be "moved", since shares are tried on a copy by recovering a backup').optional(),
});

export const HEIR_OPTIONS = [
  "path",
  "keyring",
  "keyProvider",
  "pin",
  "clock",
  "shares",
  "newPassphrase",
  "onProgress",
] as const;

export const filesOf = ({ path, keyring }: z.output<typeof filesInput>): NamedFiles => ({
  path: expandPath(path),
  keyring: keyring === undefined ? undefined : expandPath(keyring),
});

export async function chosenLock({ newPassphrase, onProgress }: Partial<CombineOptions>) {
  if (newPassphrase === undefined) throw badInput("newPassphrase: is needed with shares.", "new_passphrase_required");
  const passphrase = new GivenPassphrase(typeof newPassphrase === "function" ? await newPassphrase() : newPassphrase);
  return { passphrase, lock: await passphrase.newLock(onProgress) };
}

/** Opens a store's keyring with legacy shares, sets a new passphrase and rotates. The shares go on working. */
export async function combineShares(options: CombineOptions): Promise<Rotation> {
  const { adopt, ...input } = parse(combineInput, options);
  refuseUnknown(options, [...HEIR_OPTIONS, "adopt"]);
  const { shares, clock } = options;
  const request = { ...filesOf(input), adopt, pin: pinOption(options.pin), create: false };
  async function withStore(secret: Secret, work: (store: Store) => Promise<Rotation>): Promise<Rotation> {
    const store = await openStore({ ...request, secret, clock: checkedClock(clock), allowClockBehind: !!clock });
    try {
      await migrate(store, contextOver(store).index);
      return await work(store);
    } finally {
      await store.close();
    }
  }

  const provider = await secretOf(options);
  if (provider) {
    return withStore(provider, async (store) => {
      await unlockWithShares(storedKeyringOf(store), shares, provider);
      const { passphrase, lock } = await chosenLock(options);
      return rekeyTo(store, passphrase, lock);
    });
  }
  const { passphrase } = await relock(
    request,
    (stored) => unlockWithShares(stored, shares),
    () => chosenLock(options),
  );
  return withStore(passphrase, (store) => rotate(store));
}
