import { randomBytes } from "node:crypto";

const POOL_BYTES = 4096;
let pool = Buffer.alloc(0);

/** Up to 4,096 bytes from the system's generator, drawn in bulk because each call to it costs microseconds. */
export function random(length: number): Buffer {
  if (pool.length < length) pool = randomBytes(POOL_BYTES);
  const bytes = pool.subarray(0, length);
  pool = pool.subarray(length);
  return bytes;
}

export const randomId = () => random(16).toString("hex");
