// Erases a store's oldest records under one request id: all in one request, or each in its own. No public call makes
// many requests in one commit, so this stands on the source, and whole-store.mjs bundles it before it runs.
import { openContext } from "../../src/memory/open.js";
import { commit } from "../../src/records/context.js";
import { logRequest } from "../../src/records/forget/erase.js";

const IN_ONE_COMMIT = 20_000;

const [path, requestId, total, inEach] = process.argv.slice(2);
const context = await openContext({ path, keyring: `${path}.key` });
const request = { request_id: requestId, ground: "consent_withdrawn", selector: "ids" };

function erase({ store, index }, count) {
  const seqs = [];
  for (const { seq } of store.catalog.records()) if (seqs.push(seq) === count) break;
  let erasure;
  for (const [place, seq] of seqs.entries()) {
    if (place % inEach === 0) erasure = logRequest(store, { ...request, received_at: new Date().toISOString() });
    store.erase(seq, erasure);
  }
  index.remove(store, seqs);
}

const step = Math.max(Number(inEach), IN_ONE_COMMIT);
for (let left = Number(total); left > 0; left -= step)
  await commit(context, (writing) => erase(writing, Math.min(left, step)));
await context.store.close();
