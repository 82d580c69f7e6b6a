const TIMEOUT_MS = 30_000;

/** Follows no redirect, and reads no more than `maxBytes` of the reply. The time limit is for all of it. */
export async function post(url: string, body: BodyInit, maxBytes: number, headers: Record<string, string> = {}) {
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const response = await fetch(url, { method: "POST", body, headers, redirect: "error", signal });
  const chunks: Uint8Array[] = [];
  let length = 0;
  for await (const chunk of response.body ?? []) {
    length += chunk.length;
    if (length > maxBytes) break;
    chunks.push(chunk);
  }
  return { status: response.status, bytes: Buffer.concat(chunks), isCut: length > maxBytes };
}
