import type { GivenPassphrase } from "../../../keys/given-passphrase.js";
import { type Keyring, masterKeyId } from "../../../keys/keyring.js";
import { ed25519Signer, type Signer } from "../../../keys/signer.js";
import { CheckpointSigner, originOf } from "../../ledger/checkpoint.js";
import { otherDatabase } from "./keyring-owner.js";
import type { StoreFiles } from "./keyring-place.js";

export const checkpointSignerOf = ({ logSeed, anchorSeed }: Keyring) =>
  new CheckpointSigner(originOf(ed25519Signer(anchorSeed).publicKey), ed25519Signer(logSeed));

/** The keys of an open store, and all that is signed with them. */
export class Custody {
  readonly checkpoints: CheckpointSigner;
  /** Signs memo transactions, and nothing else. */
  readonly anchorKey: Signer;
  private readonly logKey: Signer;
  masterId: string;
  /** Set once another process has changed the passphrase: what every transaction then fails with. */
  lockout: Error | undefined;

  constructor(
    public keyring: Keyring,
    readonly files: StoreFiles,
    public passphrase: GivenPassphrase | undefined,
  ) {
    this.masterId = masterKeyId(keyring.master);
    this.logKey = ed25519Signer(keyring.logSeed);
    this.anchorKey = ed25519Signer(keyring.anchorSeed);
    this.checkpoints = new CheckpointSigner(originOf(this.anchorKey.publicKey), this.logKey);
  }

  get isProtected(): boolean {
    return this.keyring.lock !== undefined;
  }

  /** The database that the keyring belongs to, if that is another. This one can then only be read. */
  get original(): string | undefined {
    return otherDatabase(this.files, this.keyring);
  }

  signReport(report: Uint8Array): Uint8Array {
    return this.logKey.sign(Buffer.concat([Buffer.from("memseal-report/1\n"), report]));
  }

  signBundle(statement: string): Uint8Array {
    return this.logKey.sign(Buffer.from(`memseal-bundle/1\n${statement}`));
  }
}
