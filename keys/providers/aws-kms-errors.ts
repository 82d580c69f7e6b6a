import { MemsealError } from "../../base/error.js";
import { providerRefused, providerUnavailable } from "./errors.js";
import { tooSlow } from "./remote.js";

interface SdkError extends Error {
  code?: string;
  $metadata?: { httpStatusCode?: number };
}

const PASSING = ["KMSInternalException", "DependencyTimeoutException", "KeyUnavailableException", "TimeoutError"];
/** What AWS says with these names the key or the permission. With a bad signature it can quote the session's token. */
const QUOTED = ["AccessDeniedException", "DisabledException", "KMSInvalidStateException", "LimitExceededException"];

export const isNamed = (error: unknown, ...names: string[]) => error instanceof Error && names.includes(error.name);

/** The SDK has by now made its own retries. Its error is not kept as the cause, which gets logged. */
export function explained(error: unknown, signal: AbortSignal): MemsealError {
  if (error instanceof MemsealError) return error;
  if (signal.aborted) return tooSlow("AWS KMS");
  const { name, message, code, $metadata } = error as SdkError;
  const status = $metadata?.httpStatusCode;

  if (name === "CredentialsProviderError") {
    return providerRefused("No AWS credentials could be loaded. Set AWS_PROFILE, or give this machine a role.");
  }
  if (message === "Region is missing") return providerRefused("No AWS region is set. Set AWS_REGION.");
  if (name === "ThrottlingException" || status === 429) {
    return providerUnavailable("AWS KMS is throttling requests. Try again later.");
  }
  if (name === "NotFoundException") return providerUnavailable("AWS KMS has not yet caught up with a change to a key.");
  if (status === undefined) return providerUnavailable(`AWS KMS cannot be reached (${code ?? name}).`);
  if (status >= 500 || PASSING.includes(name)) return providerUnavailable(`AWS KMS answered ${status} (${name}).`);
  const words = QUOTED.includes(name) ? `: ${message.replace(/\s+/g, " ").replace(/\.$/, "").slice(0, 400)}` : "";
  return providerRefused(`AWS KMS answered ${name}${words}.`);
}
