// The upload service, through the Turbo SDK.
import { randomBytes } from "node:crypto";
import type { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import type { ArweaveJWK } from "@ardrive/turbo-sdk";
import { base58 } from "@scure/base";
import { MemsealError, type OptionSpeller } from "../../base/error.js";
import { loadPeer } from "../../base/optional-peer.js";
import { BUNDLE_FORMAT } from "../../verify/core/bundle.js";
import { isCount, isObject, parseJson } from "../../verify/core/encoding.js";
import { HttpProblem, hostOf, request } from "../../verify/solana/http.js";
import type { NetworkName } from "../../verify/solana/networks.js";
import type { Cost } from "../destination.js";
import { couldNotCheck } from "../errors.js";
import { sha256 } from "../hash.js";
import type { Services } from "./endpoints.js";
import { polls, watchRetryAfter } from "./patience.js";
import type { Wallet } from "./wallet.js";

const UPLOAD_TIMEOUT_MS = 300_000;
/** The service lists an upload some time after it has taken it. How long after is not documented. */
const STATUS_LAG_SECONDS: Record<NetworkName, number> = { mainnet: 20, devnet: 20, localnet: 1.5 };
const REPLY_BYTES = 64 * 1024;
/** A data item starts with a two-byte type, its signature, and its signer's key (ANS-104). */
const SIGNATURE_BYTES = { solana: 64, arweave: 512 };
const HEADER_BYTES = 1200;
const CURES: Record<number, (option: OptionSpeller) => string> = {
  402: (option) =>
    `Buy Turbo credits for the upload wallet and run again, or try its free allowance with ${option("maxBundleBytes", 100_000)}.`,
  413: (option) => `Run again with a smaller ${option("maxBundleBytes")}.`,
};
const TAGS = [
  { name: "Content-Type", value: "application/json" },
  { name: "App-Name", value: "memseal" },
  { name: "Format", value: BUNDLE_FORMAT },
];

const isWinc = (value: unknown): value is string => typeof value === "string" && /^\d{1,30}$/.test(value);

/** The service took the item, for the price on its receipt, or there is a reason to try again. */
type Sent = { why?: undefined; winc?: string } | { why: string; retryAfter?: number };

async function getJson(url: string): Promise<Record<string, unknown>> {
  const reply = parseJson(await request(url, REPLY_BYTES, "upload_unreachable"));
  return isObject(reply) ? reply : {};
}

/** Whether the service has accepted an item. Asked before any repeat, which it would take for a new upload. */
export async function isAccepted({ upload, network }: Services, id: string): Promise<boolean> {
  for await (const _ of polls(STATUS_LAG_SECONDS[network.name])) {
    try {
      const { status } = await getJson(`${upload}/v1/tx/${id}/status`);
      if (status === "CONFIRMED" || status === "FINALIZED" || status === "FAILED") return status !== "FAILED";
      throw couldNotCheck("upload_bad_reply", `${hostOf(upload)} gave no known status for upload ${id}.`);
    } catch (error) {
      if (!(error instanceof HttpProblem && error.status === 404)) throw error;
    }
  }
  return false;
}

/** One quote for the mean length stands for all, since a backlog's bundles are of much the same length. */
export async function priceOf(services: Services, lengths: number[]): Promise<Omit<Cost, "lamports">> {
  const mean = Math.ceil(lengths.reduce((sum, length) => sum + length, 0) / lengths.length) + HEADER_BYTES;
  const orNothing = (url: string) => getJson(url).catch((): Record<string, unknown> => ({}));
  const [{ winc }, { freeUploadLimitBytes }] = await Promise.all([
    orNothing(`${services.payment}/v1/price/bytes/${mean}`),
    orNothing(`${services.upload}/v1/info`),
  ]);
  return {
    winc: isWinc(winc) ? String(BigInt(winc) * BigInt(lengths.length)) : null,
    freeUploadBytes: isCount(freeUploadLimitBytes) ? freeUploadLimitBytes : null,
  };
}

export type Uploader = Awaited<ReturnType<typeof openUploader>>;

export async function openUploader(services: Services, wallet: Wallet) {
  const { TurboFactory } = await loadPeer(["@ardrive/turbo-sdk", "axios"], () => import("@ardrive/turbo-sdk"));
  const turbo = TurboFactory.authenticated({
    token: wallet.token,
    privateKey: wallet.token === "solana" ? base58.encode(wallet.secretKey) : (wallet.jwk as ArweaveJWK),
    uploadServiceConfig: { url: services.upload },
    paymentServiceConfig: { url: services.payment },
    gatewayUrl: wallet.token === "solana" ? services.rpc : services.gateways[0],
  });
  const host = hostOf(services.upload);
  const signatureEnd = 2 + SIGNATURE_BYTES[wallet.token];

  return {
    async sign(bundle: Uint8Array) {
      const { dataItemStreamFactory } = await turbo.signer.signDataItem({
        fileStreamFactory: () => Buffer.from(bundle),
        fileSizeFactory: () => bundle.length,
        // The random anchor gives a repair a new id, even when its bundle equals the lost one.
        dataItemOpts: { tags: TAGS, anchor: randomBytes(16).toString("hex") },
      });
      const dataItem = await buffer(dataItemStreamFactory() as Readable);
      return { id: sha256(dataItem.subarray(2, signatureEnd)).toString("base64url"), dataItem };
    },

    hasSigned: (dataItem: Uint8Array) =>
      wallet.publicKey.equals(dataItem.subarray(signatureEnd, signatureEnd + wallet.publicKey.length)),

    /** One attempt. */
    async send(id: string, dataItem: Uint8Array): Promise<Sent> {
      const retryAfter = watchRetryAfter(services.upload);
      try {
        const receipt: unknown = await turbo.uploadSignedDataItem({
          dataItemStreamFactory: () => Buffer.from(dataItem),
          dataItemSizeFactory: () => dataItem.length,
          signal: AbortSignal.timeout(UPLOAD_TIMEOUT_MS),
        });
        // The SDK passes on any receipt, and a text if the item is already arriving. Only its status can settle those.
        if (!isObject(receipt) || receipt.id !== id) return { why: `${host} gave no receipt for the upload` };
        return isWinc(receipt.winc) ? { winc: receipt.winc } : {};
      } catch (cause) {
        const status = isObject(cause) && isCount(cause.status) ? cause.status : undefined;
        if (status === undefined) return { why: `${host} could not be reached` };
        if (status === 408 || status === 429 || status >= 500) {
          return { why: `${host} answered ${status}`, retryAfter: retryAfter.seconds() };
        }
        const message = (option: OptionSpeller) =>
          `${host} refused the upload with status ${status}. ${CURES[status]?.(option) ?? ""}`.trimEnd();
        throw new MemsealError(status === 402 ? "upload_unpaid" : "upload_refused", message, "refused", { cause });
      } finally {
        retryAfter.stop();
      }
    },
  };
}
