/** Why an action did not happen: it was refused, its input was bad, or what it needed could not be checked. */
export type FailureKind = "refused" | "input" | "unchecked";

/** Every error that memseal raises on purpose. `code` is stable; `message` is one line that says what to do next. */
export class MemsealError extends Error {
  override readonly name = "MemsealError";

  constructor(
    readonly code: string,
    message: string,
    readonly kind: FailureKind = "refused",
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

export const badInput = (message: string, code = "invalid_input") => new MemsealError(code, message, "input");
