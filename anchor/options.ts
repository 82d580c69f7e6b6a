import * as z from "zod";
import { badInput } from "../base/error.js";
import { MAX_SHORT_LENGTH } from "../base/fields.js";
import { NETWORK_NAMES, PUBLISH_MODES, type PublishMode } from "./journal.js";
import { BUNDLE_BYTES } from "./publish/backlog.js";
import type { AnchorStatus } from "./status.js";

export interface NetworkOptions {
  network: (typeof NETWORK_NAMES)[number];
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
  maxBundleBytes?: number;
  /** Each as `KEY@URL`. */
  witnesses?: string[];
  onAnchor?: (anchor: AnchorStatus) => void;
  /** Told, before each bundle, how many of the log's entries are anchored. */
  onProgress?: (progress: { done: number; total: number }) => void;
}

const MAX_WITNESSES = 16;
const MAX_GATEWAYS = 16;
const text = z.string().min(1).max(MAX_SHORT_LENGTH);
export const witnessesInput = z.array(text).max(MAX_WITNESSES);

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
    maxBundleBytes: z.int().min(BUNDLE_BYTES.least).max(BUNDLE_BYTES.most),
    witnesses: witnessesInput,
    onAnchor: z.function(),
    onProgress: z.function(),
  })
  .partial();

export function checkOptions(options: AnchorOptions): void {
  const [issue] = schema.safeParse(options).error?.issues ?? [];
  if (issue) throw badInput(`${issue.path.join(".") || "Options"}: ${issue.message}.`);
  const { to, network, publish, repair, witnesses = [] } = options;
  if ((to === undefined) === (network === undefined)) {
    throw badInput(
      (option) =>
        `Name one destination: a folder with ${option("to")}, or localnet, devnet or mainnet with ${option("network")}.`,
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
  if (repair && witnesses.length > 0) throw badInput("A repair adds no new checkpoint for a witness to cosign.");
}
