// What a destination remembers of its last run. The journal and backups are in the clear, so it is never a secret.
import { statSync } from "node:fs";
import { resolve } from "node:path";
import { attempt } from "../base/attempt.js";
import { badInput, MemsealError } from "../base/error.js";
import { expandPath, withoutEndSlashes } from "../base/paths.js";
import { readStart } from "../base/small-file.js";
import { savedText } from "../base/text.js";
import { isLoopback } from "../verify/solana/networks.js";
import type { NetworkSettings } from "./journal.js";
import { publicUrlsOf } from "./network/endpoints.js";
import type { NetworkOptions } from "./options.js";

const IN_FILE = "file:";
const MAX_URL_FILE_BYTES = 16 * 1024;

export const isUrlFile = (given: string) => given.startsWith(IN_FILE);
const pathIn = (given: string) => expandPath(given.slice(IN_FILE.length));

/** A URL as it was given, or the one in the file that `file:PATH` names. No error quotes the file. */
export function readUrl(given: string): string {
  if (!isUrlFile(given)) return given;
  const path = pathIn(given);
  const bytes = attempt(() => readStart(path, MAX_URL_FILE_BYTES + 1));
  if (!bytes) throw badInput(`${path} should hold a URL, and cannot be read.`, "bad_path");
  const url = bytes.length > MAX_URL_FILE_BYTES ? "" : (savedText(bytes) ?? "").trim();
  if (/^https?:\/\/\S+$/i.test(url) && URL.canParse(url)) return url;
  throw badInput(`${path} must hold one http:// or https:// URL, and nothing else.`);
}

export function withUrlsRead<Options extends NetworkOptions>(options: Options): Options {
  const [rpc, upload, payment] = [options.rpc, options.upload, options.payment].map((url) => url && readUrl(url));
  return { ...options, rpc, upload, payment, gateway: [options.gateway ?? []].flat().map(readUrl) };
}

function isBareOrigin(url: string): boolean {
  return URL.canParse(url) && withoutEndSlashes(new URL(url).href) === new URL(url).origin;
}

/** Null stands for a URL that was given and is not kept. */
function keptUrl(given: string, isPublic: (origin: string) => boolean): string | null {
  if (isUrlFile(given)) return IN_FILE + pathIn(given);
  return isBareOrigin(given) && isPublic(new URL(given).origin) ? given : null;
}

/** A witness knows a log by its signature, so its host grants nothing. */
export const keptWitnessUrl = (given: string) => keptUrl(given, () => true);

/** What is given as a wallet may be a pipe, or the secret itself. */
const keptPath = (given: string) => (attempt(() => statSync(given).isFile()) ? resolve(given) : null);

/** Some services put the API key in the host's name, so only loopback and the well-known hosts are kept. */
export function networkSettingsOf(options: NetworkOptions): NetworkSettings {
  const isPublic = (origin: string) => isLoopback(origin) || publicUrlsOf(options.network).includes(origin);
  const keep = (url: string) => keptUrl(url, isPublic);
  const [rpc, upload, payment] = [options.rpc, options.upload, options.payment].map((url) => url && keep(url));
  const [wallet, uploadWallet] = [options.wallet, options.uploadWallet].map((path) => path && keptPath(path));
  const gateway = [options.gateway ?? []].flat().map(keep);
  return { rpc, upload, payment, gateway, wallet, uploadWallet, waitSeconds: options.waitSeconds };
}

function known<Value>(name: keyof NetworkSettings, value: Value | null): Value {
  if (value !== null) return value;
  const isWallet = name === "wallet" || name === "uploadWallet";
  const [why, form] = isWallet ? ["it was no file on disk", "FILE"] : ["a URL may hold a secret", "file:PATH"];
  throw new MemsealError(
    "settings_missing",
    (option) =>
      `Its ${option(name)} was not kept, since ${why}. Put it in a file, and anchor there once with ${option(name, form)}.`,
  );
}

export function networkOptionsOf(settings: NetworkSettings): Omit<NetworkOptions, "network"> {
  return {
    rpc: known("rpc", settings.rpc),
    upload: known("upload", settings.upload),
    payment: known("payment", settings.payment),
    gateway: settings.gateway?.map((url) => known("gateway", url)),
    wallet: known("wallet", settings.wallet),
    uploadWallet: known("uploadWallet", settings.uploadWallet),
    waitSeconds: settings.waitSeconds,
  };
}
