// The most that one request may carry, at any door.
import type { Context } from "hono";
import { bodyLimit } from "hono/body-limit";
import { hasMoreValues } from "../../verify/core/encoding.js";
import { HttpError } from "./errors.js";

export const MAX_BODY_BYTES = 10_000_000;
const MAX_BODY_VALUES = 250_000;
export const BODY_LIMITS = `at most ${MAX_BODY_BYTES} bytes and ${MAX_BODY_VALUES} JSON values`;

export const hasTooManyValues = (body: Uint8Array) => hasMoreValues(body, MAX_BODY_VALUES);

function refuseBody(): never {
  throw new HttpError(413, "too_large", `A body may be ${BODY_LIMITS}.`);
}

const limitBytes = bodyLimit({ maxSize: MAX_BODY_BYTES, onError: refuseBody });

/** It is no middleware, so that a door can refuse its caller before a byte of the body is read. */
export async function bodyOf(c: Context): Promise<Uint8Array<ArrayBuffer>> {
  // The limit copies the request, which Node cannot do with the lighter kind that its server for Hono hands out.
  const { url, method, headers, signal, body } = c.req.raw;
  c.req.raw = new Request(url, { method, headers, signal, body, duplex: "half" } as RequestInit);
  await limitBytes(c, async () => {});
  const bytes = new Uint8Array(await c.req.arrayBuffer());
  if (hasTooManyValues(bytes)) refuseBody();
  return bytes;
}
