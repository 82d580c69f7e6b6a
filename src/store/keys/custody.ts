import type { Keyring } from "../../../keys/keyring.js";
import { GivenProvider } from "../../../keys/providers/given-provider.js";
import type { Secret } from "../../../keys/secret.js";
import { ed25519Signer, type Signer } from "../../../keys/signer.js";
import { originOf, type SigningSeeds } from "../../../keys/verifier-key.js";
import { documentMessage } from "../../../verify/documents/signing.js";
import { CheckpointSigner } from "../../ledger/checkpoint.js";
import { otherDatabase } from "./keyring-owner.js";
import type { StoreFiles } from "./stored-keyring.js";

export const checkpointSignerOf = (seeds: SigningSeeds) => new Signers(seeds).checkpoints;

/** The keys that an anchoring credential has too. */
export class Signers {
  readonly checkpoints: CheckpointSigner;
  /** Signs memo transactions, and nothing else. */
  readonly anchorKey: Signer;
  /** Each thing that it signs begins with the name of its kind. */
  readonly logKey: Signer;

  constructor({ logSeed, anchorSeed }: SigningSeeds) {
    this.logKey = ed25519Signer(logSeed);
    this.anchorKey = ed25519Signer(anchorSeed);
    this.checkpoints = new CheckpointSigner(originOf(this.anchorKey.publicKey), this.logKey);
  }

  signBundle(statement: string): Uint8Array {
    return this.logKey.sign(Buffer.from(`memseal-bundle/1\n${statement}`));
  }
}

/** The keys of an open store, and all that is signed with them. */
export class Custody extends Signers {
  /** Set while the stored keyring may hold a rotation that this process began and did not finish. */
  isInDoubt = false;
  /** Set once another process has changed what opens the keyring: what every transaction then fails with. */
  lockout: Error | undefined;

  constructor(
    public keyring: Keyring,
    public files: StoreFiles,
    public secret: Secret | undefined,
  ) {
    super(keyring);
  }

  get isProtected(): boolean {
    return this.keyring.lock !== undefined;
  }

  get provider(): GivenProvider | undefined {
    return this.secret instanceof GivenProvider ? this.secret : undefined;
  }

  /** The database that the keyring belongs to, if that is another. This one can then only be read. */
  get original(): string | undefined {
    return otherDatabase(this.files, this.keyring);
  }

  signDocument(digest: Uint8Array): Uint8Array {
    return this.logKey.sign(documentMessage(digest));
  }
}
