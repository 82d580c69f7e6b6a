import type { Keyring } from "../../keys/keyring.js";
import { anyKeyPart } from "../store/keys/key-parts.js";
import type { RotateOptions } from "../store/keys/rotation.js";
import { rotateMaster } from "../store/keys/rotation.js";
import { custodyOf } from "../store/parts.js";
import type { Store } from "../store/store.js";

export interface Rotation {
  /** Whether the keyring is now under a passphrase. */
  protected: boolean;
  /** False while slots under the old master key may still be on disk, because another process was reading. */
  purged: boolean;
  /** A backup's key part still holds the old keyring, and opens as that did until it is replaced. */
  keyPartStale: boolean;
}

export async function rotate(
  store: Store,
  change = (keyring: Keyring) => keyring,
  options?: RotateOptions,
): Promise<Rotation> {
  await rotateMaster(store, change, options);
  const keyPartStale = store.read((reader) => reader.despiteDamage(() => anyKeyPart(reader)), {
    despite: options?.despite,
  });
  return { protected: custodyOf(store).isProtected, purged: await store.purge(), keyPartStale };
}
