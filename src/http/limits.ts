// The most that one request may carry, at any door.
import { hasMoreValues } from "../../verify/core/encoding.js";
import { HttpError } from "./errors.js";

export const MAX_BODY_BYTES = 10_000_000;
const MAX_BODY_VALUES = 250_000;
export const BODY_LIMITS = `at most ${MAX_BODY_BYTES} bytes and ${MAX_BODY_VALUES} JSON values`;

export const hasTooManyValues = (body: Uint8Array) => hasMoreValues(body, MAX_BODY_VALUES);

export async function bodyOf({ headers, body }: Request): Promise<Buffer<ArrayBuffer>> {
  const tooLarge = () => new HttpError(413, "too_large", `A body may be ${BODY_LIMITS}.`);
  if (Number(headers.get("content-length")) > MAX_BODY_BYTES) throw tooLarge();
  const chunks = [];
  let length = 0;
  // Cancelling the stream would cut the connection before the refusal is sent.
  for await (const chunk of body?.values({ preventCancel: true }) ?? []) {
    length += chunk.length;
    if (length > MAX_BODY_BYTES) throw tooLarge();
    chunks.push(chunk);
  }
  const bytes = Buffer.concat(chunks);
  if (hasTooManyValues(bytes)) throw tooLarge();
  return bytes;
}
