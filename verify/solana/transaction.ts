// Solana's wire format: legacy, version 0 and version 1.
import { base58 } from "@scure/base";
import { LIMITS } from "../core/limits.js";
import { unchecked } from "../core/problem.js";
import { verifySignature } from "../core/signature.js";

export const MEMO_PROGRAM = "MemoSq4gqABAXKb96qnH8TysNcWxMyWCqXgDLGmfcHr";

export interface WireTransaction {
  version: "legacy" | 0 | 1;
  /** The bytes that every signer signs. */
  message: Uint8Array;
  /** The first pays the fee, and its signature is the transaction's name. Parsing checks no signature. */
  signers: { address: string; signature: Uint8Array }[];
  instructions: { program: string; data: Uint8Array }[];
}

const malformed = () => unchecked("transaction_malformed", "A transaction is in no layout that this verifier knows.");
const times = <T>(count: number, read: () => T): T[] => Array.from({ length: count }, read);

class WireReader {
  offset = 0;
  constructor(readonly source: Uint8Array) {}

  bytes(length: number): Uint8Array {
    if (this.offset + length > this.source.length) throw malformed();
    this.offset += length;
    return this.source.subarray(this.offset - length, this.offset);
  }

  /** A little-endian unsigned integer. */
  uint(width = 1): number {
    return this.bytes(width).reduceRight((value, byte) => value * 256 + byte, 0);
  }

  /** Solana's compact-u16, in its shortest form. Two bytes cover every length that fits a transaction. */
  compact(): number {
    const low = this.uint();
    if (low < 0x80) return low;
    const high = this.uint();
    if (high === 0 || high >= 0x80) throw malformed();
    return low - 0x80 + high * 0x80;
  }
}

function readLegacyOrV0(reader: WireReader) {
  const signatures = times(reader.compact(), () => reader.bytes(64));
  const message = reader.source.subarray(reader.offset);
  const version = message[0] === 0x80 ? (0 as const) : ("legacy" as const);
  if (version === 0) reader.bytes(1);
  if (reader.uint() !== signatures.length) throw malformed();
  reader.bytes(2); // How many accounts are read-only.
  const accounts = times(reader.compact(), () => reader.bytes(32));
  reader.bytes(32); // The blockhash.
  const calls = times(reader.compact(), () => {
    const program = reader.uint();
    reader.bytes(reader.compact());
    return { program, data: reader.bytes(reader.compact()) };
  });
  // Lookup tables can supply neither a signer nor a program, so they are only stepped over.
  for (let tables = version === 0 ? reader.compact() : 0; tables > 0; tables--) {
    reader.bytes(32);
    reader.bytes(reader.compact());
    reader.bytes(reader.compact());
  }
  return { version, message, signatures, accounts, calls };
}

function readV1(reader: WireReader) {
  reader.bytes(1); // The version.
  const signerCount = reader.uint();
  reader.bytes(2); // How many accounts are read-only.
  const settings = reader.uint(4);
  reader.bytes(32); // The blockhash.
  const [callCount, accountCount] = [reader.uint(), reader.uint()];
  const accounts = times(accountCount, () => reader.bytes(32));
  // Each bit of the mask stands for four bytes of fee and budget settings.
  const bitsSet = settings.toString(2).replaceAll("0", "").length;
  reader.bytes(4 * bitsSet);
  const heads = times(callCount, () => ({ program: reader.uint(), accounts: reader.uint(), length: reader.uint(2) }));
  const calls = heads.map((head) => {
    reader.bytes(head.accounts);
    return { program: head.program, data: reader.bytes(head.length) };
  });
  const message = reader.source.subarray(0, reader.offset);
  return { version: 1 as const, message, signatures: times(signerCount, () => reader.bytes(64)), accounts, calls };
}

export function parseTransaction(wire: Uint8Array): WireTransaction {
  if (wire.length > LIMITS.transactionBytes) throw malformed();
  const reader = new WireReader(wire);
  const { version, message, signatures, accounts, calls } = wire[0] === 0x81 ? readV1(reader) : readLegacyOrV0(reader);
  if (reader.offset !== wire.length || signatures.length === 0) throw malformed();
  const address = (index: number) => {
    const account = accounts[index];
    if (!account) throw malformed();
    return base58.encode(account);
  };
  return {
    version,
    message,
    signers: signatures.map((signature, index) => ({ address: address(index), signature })),
    instructions: calls.map(({ program, data }) => ({ program: address(program), data })),
  };
}

export const isSignedBy = ({ signers, message }: WireTransaction, address: string): boolean =>
  signers.some(
    (signer) => signer.address === address && verifySignature(signer.signature, message, base58.decode(address)),
  );

/** The data of the Memo program's instructions. Logs are never read, since any program can write anything there. */
export const memosOf = (transaction: WireTransaction): string[] =>
  transaction.instructions
    .filter(({ program }) => program === MEMO_PROGRAM)
    .map(({ data }) => new TextDecoder("utf-8", { ignoreBOM: true }).decode(data));
