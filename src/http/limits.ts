/** The most that one request may carry, at any door. */
export const MAX_BODY_BYTES = 10_000_000;
