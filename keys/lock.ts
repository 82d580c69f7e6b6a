export interface ScryptParameters {
  N: number;
  r: number;
  p: number;
  salt: Uint8Array;
}

/** A key in a provider, and the lock's key as that has wrapped it. */
export interface Epoch {
  id: string;
  ref?: string | undefined;
  wrapped: Uint8Array;
}

/** The key that a keyring's master key is under, with what it takes to get it again: a passphrase, or a provider. */
export type Lock = { key: Uint8Array } & (
  | { scrypt: ScryptParameters; epoch?: undefined }
  | { epoch: Epoch; scrypt?: undefined }
);
