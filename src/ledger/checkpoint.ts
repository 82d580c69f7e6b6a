// C2SP checkpoints, as the writer signs them and reads its own back.
import { base64, hex } from "@scure/base";
import type { Signer } from "../../keys/signer.js";
import { noteKeyOf } from "../../keys/verifier-key.js";

const CHECKPOINT = /^([^\n]+)\n(0|[1-9]\d{0,14})\n([A-Za-z0-9+/]{43}=)\n\n/;

export interface TreeHead {
  size: number;
  /** In hex. */
  root: string;
}

export const hashToBase64 = (hashHex: string) => base64.encode(hex.decode(hashHex));

export class CheckpointSigner {
  readonly verifierKey: string;
  private readonly keyId: Buffer;

  constructor(
    readonly origin: string,
    private readonly signer: Pick<Signer, "publicKey" | "sign" | "signed">,
  ) {
    ({ keyId: this.keyId, verifierKey: this.verifierKey } = noteKeyOf(origin, signer.publicKey));
  }

  signNote(text: string): string {
    const signature = Buffer.concat([this.keyId, this.signer.sign(Buffer.from(text))]);
    return `${text}\n— ${this.origin} ${signature.toString("base64")}\n`;
  }

  signCheckpoint({ size, root }: TreeHead): string {
    return this.signNote(`${this.origin}\n${size}\n${hashToBase64(root)}\n`);
  }

  /** The tree head of a checkpoint that this key signed, or undefined. Other signers' lines may be present. */
  openCheckpoint(note: string): TreeHead | undefined {
    const [header, origin, size, root] = CHECKPOINT.exec(note) ?? [];
    if (!header || !root || origin !== this.origin) return undefined;
    const text = Buffer.from(header.slice(0, -1));
    const signedByUs = note
      .slice(header.length)
      .split("\n")
      .some((line) => {
        const [dash, name, encoded = ""] = line.split(" ");
        if (dash !== "—" || name !== origin || !/^[A-Za-z0-9+/]{91}=$/.test(encoded)) return false;
        const signature = Buffer.from(encoded, "base64");
        return signature.subarray(0, 4).equals(this.keyId) && this.signer.signed(text, signature.subarray(4));
      });
    return signedByUs ? { size: Number(size), root: Buffer.from(root, "base64").toString("hex") } : undefined;
  }
}

export const looksLikeCheckpoint = (note: string) => CHECKPOINT.test(note);
