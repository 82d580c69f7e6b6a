import { type FailureKind, MemsealError } from "../../base/error.js";
import { asArgument } from "../doors/wire.js";
import { logError } from "../guard/printable.js";

/** A request that is turned away before it reaches an operation. */
export class HttpError extends MemsealError {
  constructor(
    readonly status: number,
    code: string,
    message: string,
  ) {
    super(code, message);
  }
}

const STATUS_OF_KIND: Record<FailureKind, number> = { input: 400, refused: 409, unchecked: 503 };
const FORBIDDEN = ["owner_only", "scope_forbidden"];
const HEADERS_OF_STATUS: Record<number, HeadersInit> = {
  401: { "WWW-Authenticate": 'Bearer realm="memseal"' },
  405: { Allow: "POST" },
};

function statusOf(error: MemsealError): number {
  if (error instanceof HttpError) return error.status;
  if (FORBIDDEN.includes(error.code)) return 403;
  return error.code.endsWith("_not_found") ? 404 : STATUS_OF_KIND[error.kind];
}

export function errorResponse(error: unknown): Response {
  if (!(error instanceof MemsealError)) {
    // An unplanned error may quote anything, so its words go to the owner's log and not to the caller.
    logError(error);
    return errorResponse(new HttpError(500, "internal_error", "The call failed. The server's log has the cause."));
  }
  const status = statusOf(error);
  const headers = HEADERS_OF_STATUS[status];
  return Response.json({ error: { code: error.code, message: error.messageWith(asArgument) } }, { status, headers });
}

/** A refusal about the keyring or the pin names the owner's files, so any other caller gets its code alone. */
export function withoutPaths(error: unknown): unknown {
  if (
    !(
      error instanceof MemsealError &&
      /^keyring_|^key_provider_|^epoch_missing$|^store_elsewhere$|^rolled_back$/.test(error.code)
    )
  )
    return error;
  logError(error);
  const keys = error.code.startsWith("key_provider_") ? "the key provider" : "the keyring";
  const what = error.code === "rolled_back" ? "the store, which is an older copy" : keys;
  return new MemsealError(error.code, `The owner has to see to ${what}. The server's log says how.`, error.kind);
}
