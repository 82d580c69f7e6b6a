/** Why an action did not happen: it was refused, its input was bad, or what it needed could not be checked. */
export type FailureKind = "refused" | "input" | "unchecked";

/** Spells one of the library's options, with a value or without, as a caller at one door would give it. */
export type OptionSpeller = (name: string, value?: boolean | number | string) => string;

/** A message. One that names options is a function, so that each door can spell them in its own way. */
export type Wording = string | ((option: OptionSpeller) => string);

export const asLibraryOption: OptionSpeller = (name, value) =>
  value === undefined ? `\`${name}\`` : `\`${name}: ${JSON.stringify(value)}\``;

export const worded = (wording: Wording, option: OptionSpeller) =>
  typeof wording === "string" ? wording : wording(option);

/** Every error that memseal raises on purpose. `code` is stable; `message` is one line that says what to do next. */
export class MemsealError extends Error {
  override readonly name = "MemsealError";
  readonly #wording: Wording;

  constructor(
    readonly code: string,
    message: Wording,
    readonly kind: FailureKind = "refused",
    options?: ErrorOptions,
  ) {
    super(worded(message, asLibraryOption), options);
    this.#wording = message;
  }

  /** @internal The message, with options spelt for one door. */
  messageWith(option: OptionSpeller): string {
    return worded(this.#wording, option);
  }

  /** @internal The same error, with words before its message that say where it arose. */
  prefixed(words: string, kind = this.kind): MemsealError {
    return new MemsealError(this.code, (option) => `${words} ${this.messageWith(option)}`, kind, { cause: this.cause });
  }
}

export const badInput = (message: Wording, code = "invalid_input") => new MemsealError(code, message, "input");

/** For a failure that is reported in a result, and not thrown. */
export function asMemsealError(cause: unknown): MemsealError {
  if (cause instanceof MemsealError) return cause;
  const { syscall, message = String(cause) } = cause as NodeJS.ErrnoException;
  if (syscall) return new MemsealError("system_error", message, "refused", { cause });
  return new MemsealError("internal_error", message, "unchecked", { cause });
}

const GRAVEST_FIRST: FailureKind[] = ["refused", "input", "unchecked"];

export const gravestOf = (errors: MemsealError[]): MemsealError | undefined =>
  GRAVEST_FIRST.flatMap((kind) => errors.filter((error) => error.kind === kind))[0];
