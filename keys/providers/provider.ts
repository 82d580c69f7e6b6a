/** One key of a provider. Its id is 32 hex digits with a dash in the middle, and is never used twice. */
export interface EpochKey {
  id: string;
  /** What `create` gave as the provider's own name for it. */
  ref?: string | undefined;
}

/**
 * Keeps one key for each epoch, apart from the data, and can destroy it for good. A call that is not sure of its
 * answer must throw, and should stop when `signal` aborts.
 */
export interface KeyProvider {
  /** Makes a new key, and wraps 32 bytes under it. The key must outlast a crash before this resolves. */
  create(id: string, secret: Uint8Array, signal: AbortSignal): Promise<{ wrapped: Uint8Array; ref?: string }>;
  /** The bytes that `create` wrapped. Undefined if that key does not exist, or is being destroyed. */
  unwrap(key: EpochKey, wrapped: Uint8Array, signal: AbortSignal): Promise<Uint8Array | undefined>;
  /** The ids with this start whose keys exist, those being destroyed too, and the time by the provider's own clock. */
  list(prefix: string, signal: AbortSignal): Promise<{ ids: string[]; now: Date }>;
  /** Resolves to undefined once the key no longer exists, or else to when it is due to go. It is asked again until then. */
  destroy(key: EpochKey, signal: AbortSignal): Promise<Date | undefined>;
}
