import type { Keyring } from "../../keys/keyring.js";
import { anyKeyPart } from "../store/keys/key-parts.js";
import type { RotateOptions } from "../store/keys/rotation.js";
import { rotateMaster } from "../store/keys/rotation.js";
import { custodyOf } from "../store/parts.js";
import type { Store } from "../store/store.js";

export interface Rotation {
  /** Whether the keyring is now under a passphrase or a key provider. */
  protected: boolean;
  /** False while the old master key, or what it opens, may still be on disk, as when another process was reading. */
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
  const waitsFor = await store.purge();
  const keyPartStale = await store.readLater((reader) => reader.despiteDamage(() => anyKeyPart(reader)), {
    despite: options?.despite,
  });
  const purged = waitsFor === undefined || waitsFor === "shred" || waitsFor === "removal";
  return { protected: custodyOf(store).isProtected, purged, keyPartStale };
}
