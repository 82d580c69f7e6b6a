import { fileURLToPath } from "node:url";
import { attempt } from "../../base/attempt.js";
import { badInput } from "../../base/error.js";
import { expandPath } from "../../base/paths.js";
import { awsKmsProvider } from "./aws-kms.js";
import { FolderProvider } from "./folder.js";
import type { KeyProvider } from "./provider.js";
import { isLoopback } from "./remote.js";
import { VaultProvider } from "./vault.js";

const VAULT = /^hashivault:\/\/(\w(?:[\w.-]{0,126}\w)?)$/;
// Aliases under `aws/` are Amazon's own.
const AWS_KMS = /^awskms:\/\/([\w.:[\]-]*)\/alias\/(?!aws(?:\/|$))(\w(?:[\w/-]{0,126}\w)?)$/;

// It does not repeat the URI, in which somebody may have put a password.
const unknownForm = () =>
  badInput("A key provider is file:PATH, hashivault://NAME or awskms:///alias/NAME.", "bad_key_provider");

/** The provider that a URI names, as sigstore writes them. Nothing is read or sent until it is called. */
export async function providerNamed(uri: string): Promise<KeyProvider & { readonly folder?: string }> {
  if (uri.startsWith("file:")) return new FolderProvider(folderOf(uri));
  const [, transitName] = VAULT.exec(uri) ?? [];
  if (transitName) return new VaultProvider(transitName);
  const [, host, aliasName] = AWS_KMS.exec(uri) ?? [];
  if (aliasName) return awsKmsProvider(aliasName, host ? endpointOf(host) : undefined);
  throw unknownForm();
}

function folderOf(uri: string): string {
  const isUrl = uri.startsWith("file://");
  // A URL's path ends at either of these, which would leave the name of another folder.
  if (isUrl && /[?#]|^file:\/\/$/.test(uri)) throw unknownForm();
  const path = isUrl ? attempt(() => fileURLToPath(uri)) : uri.slice("file:".length);
  if (!path || path.includes("\0")) throw unknownForm();
  return expandPath(path);
}

/** On loopback it is a stand-in, which has no certificate. */
function endpointOf(host: string): string {
  const url = attempt(() => new URL(`https://${host}`));
  if (!url) throw unknownForm();
  return `${isLoopback(url.hostname) ? "http" : "https"}://${host}`;
}
