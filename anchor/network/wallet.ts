import { createPrivateKey, createPublicKey, type JsonWebKey, sign, verify } from "node:crypto";
import { statSync } from "node:fs";
import { base58 } from "@scure/base";
import { Keypair } from "@solana/web3.js";
import { attempt } from "../../base/attempt.js";
import { badInput } from "../../base/error.js";
import { readStart } from "../../base/small-file.js";
import { decodeText } from "../../base/text.js";
import { decode, isObject, parseJson } from "../../verify/core/encoding.js";

export type SolanaWallet = { token: "solana"; publicKey: Buffer; secretKey: Uint8Array };
export type Wallet = SolanaWallet | { token: "arweave"; publicKey: Buffer; jwk: JsonWebKey };

const MAX_WALLET_BYTES = 64 * 1024;
const ARWEAVE_MODULUS_BYTES = 512;
const ARWEAVE_EXPONENT = "AQAB";

const isByte = (value: unknown) => Number.isInteger(value) && Number(value) >= 0 && Number(value) < 256;

function solanaWallet(secretKey: Uint8Array = new Uint8Array()): Wallet {
  return { token: "solana", publicKey: Keypair.fromSecretKey(secretKey).publicKey.toBuffer(), secretKey };
}

function arweaveWallet(jwk: JsonWebKey): Wallet | undefined {
  const publicKey = Buffer.from(jwk.n ?? "", "base64url");
  // A JWK has no checksum. So it signs once, and is checked as Arweave would: by its modulus alone.
  const signature = sign("sha256", publicKey, createPrivateKey({ key: jwk, format: "jwk" }));
  const owner = createPublicKey({ key: { kty: "RSA", n: jwk.n, e: ARWEAVE_EXPONENT }, format: "jwk" });
  const isSound = publicKey.length === ARWEAVE_MODULUS_BYTES && verify("sha256", publicKey, owner, signature);
  return isSound ? { token: "arweave", publicKey, jwk } : undefined;
}

/** Reads a Solana keypair (a JSON array, or base58 as wallet apps export it) or an Arweave JWK. No error quotes it. */
export function readWallet(path: string): Wallet {
  const stats = statSync(path, { throwIfNoEntry: false });
  // What was given may be the secret itself, pasted in place of a path.
  if (!stats || stats.isDirectory()) throw badInput("There is no wallet file at the path given.", "wallet_missing");
  const bytes = readStart(path, MAX_WALLET_BYTES + 1);
  const text = bytes.length > MAX_WALLET_BYTES ? "" : (decodeText(bytes) ?? "").trim();
  const json = parseJson(text);
  const secretKey = Array.isArray(json) && json.every(isByte) ? Uint8Array.from(json) : decode(base58, text, 64);
  const wallet = attempt(() => (isObject(json) ? arweaveWallet(json) : solanaWallet(secretKey)));
  if (wallet) return wallet;
  throw badInput(
    `${path} is not a wallet, or is damaged. One is a UTF-8 file with a Solana keypair (64 bytes, as a JSON array or in base58) or a 4096-bit Arweave JWK.`,
    "wallet_malformed",
  );
}

export function readFeePayer(path: string): SolanaWallet {
  const wallet = readWallet(path);
  if (wallet.token === "solana") return wallet;
  throw badInput(
    (option) =>
      `An Arweave wallet cannot pay Solana's fee. Give it as ${option("uploadWallet")}, and a Solana keypair as ${option("wallet")}.`,
    "wallet_malformed",
  );
}
