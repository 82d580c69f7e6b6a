import { type FailureKind, MemsealError } from "../../keys/error.js";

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
const STATUS_OF_CODE: Record<string, number> = { owner_only: 403, scope_forbidden: 403, record_not_found: 404 };
const HEADERS_OF_STATUS: Record<number, HeadersInit> = {
  401: { "WWW-Authenticate": 'Bearer realm="memseal"' },
  405: { Allow: "POST" },
};

export function errorResponse(error: unknown): Response {
  if (!(error instanceof MemsealError)) {
    // An unplanned error may quote anything, so its words go to the owner's log and not to the caller.
    console.error(error);
    return errorResponse(new HttpError(500, "internal_error", "The call failed. The server's log has the cause."));
  }
  const status = error instanceof HttpError ? error.status : (STATUS_OF_CODE[error.code] ?? STATUS_OF_KIND[error.kind]);
  const headers = HEADERS_OF_STATUS[status];
  return Response.json({ error: { code: error.code, message: error.message } }, { status, headers });
}
