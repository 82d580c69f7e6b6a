import { randomBytes } from "node:crypto";

const POOL_BYTES = 4096;
let pool = Buffer.alloc(0);
let used = 0;

/** Up to 4,096 bytes from the system's generator, drawn in bulk because each call to it costs microseconds. */
export function random(length: number): Buffer {
  if (used + length > pool.length) {
    pool = randomBytes(POOL_BYTES);
    used = 0;
  }
  used += length;
  return pool.subarray(used - length, used);
}

export const randomId = () => random(16).toString("hex");
