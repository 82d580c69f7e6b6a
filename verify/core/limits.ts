const MIB = 2 ** 20;

/** Every input has a bound, and is refused past it before any work is done. docs/verifying.md repeats these. */
export const LIMITS = {
  entryBytes: 65_535,
  idsInEntry: 1_000,
  entries: 10_000_000,
  noteBytes: 64 * 1024,
  noteSignatures: 100,
  proofHashes: 64,
  proofBytes: 256 * 1024,
  bundleBytes: 64 * MIB,
  bundleValues: 2_000_000,
  bundles: 100_000,
  fileBytes: 256 * MIB,
  fileValues: 8_000_000,
  partValues: 1_000_000,
  transactionBytes: 4096,
  transactions: 100_000,
  rpcReplyBytes: 8 * MIB,
  silenceSeconds: 30,
  requestSeconds: 600,
  retryWaitSeconds: 30,
  attempts: 4,
} as const;
