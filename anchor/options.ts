import * as z from "zod";
import { badInput } from "../base/error.js";
import { MAX_SHORT_LENGTH } from "../base/fields.js";
import { NETWORK_NAMES, PUBLISH_MODES, type PublishMode } from "./journal.js";
import { BUNDLE_BYTES } from "./publish/backlog.js";
import type { AnchorStatus } from "./status.js";

export interface NetworkOptions {
  network: (typeof NETWORK_NAMES)[number];
  /** Any URL may be given as `file:PATH`, a file that holds it. */
  rpc?: string;
  upload?: string;
  /** Asked only for a dry run's price. Where `upload` is given, it is the default. */
  payment?: string;
  gateway?: string | string[];
  /** The path of a Solana keypair. It pays for memos, and for uploads too unless `uploadWallet` is given. */
  wallet?: string;
  /** The path of an Arweave JWK or of another Solana keypair. */
  uploadWallet?: string;
  /** How long to wait for a gateway to serve a bundle, and again for its memo to become final. */
  waitSeconds?: number;
}

/** Give `to` or `network`. */
export interface AnchorOptions extends Partial<NetworkOptions> {
  /** A folder to write bundles to. */
  to?: string;
  /** The default is `receipts`, and in a repair whatever the lost bundles held. Mainnet has no default. */
  publish?: PublishMode;
  /** Publish again what the destination has lost, and nothing new. */
  repair?: boolean;
  dryRun?: boolean;
  /** If there is nothing new, anchor an empty bundle of the same size. A folder gets at most one a day. */
  heartbeat?: boolean;
  all?: false;
  maxBundleBytes?: number;
  /** Each as `KEY@URL`. */
  witnesses?: string[];
  /** The URL of an RFC 3161 authority, or `file:PATH`, to timestamp the checkpoint. One that fails stops no anchor. */
  tsa?: string | string[];
  onAnchor?: (anchor: AnchorStatus) => void;
  /** Told, before each bundle, how many of the log's entries are anchored. */
  onProgress?: (progress: { done: number; total: number }) => void;
}

const WITH_ALL = ["tsa", "heartbeat", "dryRun", "onAnchor", "onProgress"] as const;

/** Every remembered destination, each with the settings that it was last given. */
export interface AnchorAllOptions extends Pick<AnchorOptions, (typeof WITH_ALL)[number]> {
  all: true;
}

/** Timestamps, and no anchor. */
export interface TimestampOptions extends Pick<AnchorOptions, (typeof WITH_ALL)[number] | "all"> {
  tsa: string | string[];
  to?: never;
  network?: never;
}

export const isTimestampAlone = (options: AnchorOptions): options is TimestampOptions =>
  options.tsa !== undefined && options.to === undefined && options.network === undefined;

const MAX_AUTHORITIES = 16;
const MAX_WITNESSES = 16;
const MAX_GATEWAYS = 16;
const text = z.string().min(1).max(MAX_SHORT_LENGTH);
export const witnessesInput = z.array(text).max(MAX_WITNESSES);

export const tilesInput = z.strictObject({ heartbeat: z.boolean().optional() });

const networkOnly = z.object({
  rpc: text,
  upload: text,
  payment: text,
  gateway: z.union([text, z.array(text).max(MAX_GATEWAYS)]),
  wallet: text,
  uploadWallet: text,
  waitSeconds: z.number().min(0).max(86_400),
});

const schema = z
  .strictObject({
    ...networkOnly.shape,
    to: text,
    network: z.enum(NETWORK_NAMES),
    publish: z.enum(PUBLISH_MODES),
    repair: z.boolean(),
    dryRun: z.boolean(),
    heartbeat: z.boolean(),
    all: z.boolean(),
    maxBundleBytes: z.int().min(BUNDLE_BYTES.least).max(BUNDLE_BYTES.most),
    witnesses: witnessesInput,
    tsa: z.union([text, z.array(text).min(1).max(MAX_AUTHORITIES)]),
    onAnchor: z.function(),
    onProgress: z.function(),
  })
  .partial();

/** The first option that only one destination takes. */
function strayIn(options: AnchorOptions | AnchorAllOptions): string | undefined {
  const isStray = ([name, value]: [string, unknown]) => value !== undefined && !["all", ...WITH_ALL].includes(name);
  return Object.entries(options).find(isStray)?.[0];
}

function checkAlone(options: AnchorAllOptions): void {
  const stray = strayIn(options);
  if (!stray) return;
  throw badInput(
    (option) =>
      `With ${option("all", true)}, each destination has the settings that it was last given. Leave ${stray === "witnesses" ? "the witnesses" : option(stray)} out, or name one destination.`,
  );
}

export function checkOptions(options: AnchorOptions | AnchorAllOptions): void {
  const [issue] = schema.safeParse(options).error?.issues ?? [];
  if (issue) throw badInput(`${issue.path.join(".") || "Options"}: ${issue.message}.`);
  if (options.all) checkAlone(options);
  else if (!isTimestampAlone(options) || strayIn(options)) checkOne(options);
}

function checkOne(options: AnchorOptions): void {
  const { to, network, publish, repair, heartbeat, witnesses = [] } = options;
  if ((to === undefined) === (network === undefined)) {
    throw badInput(
      (option) =>
        `Name one destination: a folder with ${option("to")}, or localnet, devnet or mainnet with ${option("network")}. For every remembered one, give ${option("all", true)}.`,
    );
  }
  const stray = networkOnly.keyof().options.find((name) => options[name] !== undefined);
  if (to !== undefined && stray)
    throw badInput((option) => `A folder takes no ${option(stray)}; that goes with ${option("network")}.`);
  if (network === "mainnet" && !publish) {
    throw badInput(
      (option) =>
        `What goes to mainnet is public for ever, so say what it is with ${option("publish")}: checkpoint, receipts or ciphertext.`,
      "publish_mode_needed",
    );
  }
  if (repair && heartbeat) throw badInput("A repair publishes nothing new, and so no heartbeat.");
  if (repair && options.tsa) throw badInput("A repair adds no new checkpoint for an authority to timestamp.");
  if (repair && witnesses.length > 0) throw badInput("A repair adds no new checkpoint for a witness to cosign.");
}
