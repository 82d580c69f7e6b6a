import { MemsealError } from "../../base/error.js";

/** It is down, slow or throttling, so the same call may work later. `why` is a whole sentence, and holds no secret. */
export const providerUnavailable = (why: string, cause?: unknown) =>
  new MemsealError("key_provider_unavailable", `The key provider cannot be used now. ${why}`, "unchecked", { cause });

/** It answered, and will answer the same until its settings or our credentials change. */
export const providerRefused = (why: string, cause?: unknown) =>
  new MemsealError("key_provider_refused", `The key provider refused. ${why}`, "refused", { cause });
