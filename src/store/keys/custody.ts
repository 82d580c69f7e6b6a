import type { Keyring } from "../../../keys/keyring.js";
import { GivenProvider } from "../../../keys/providers/given-provider.js";
import type { Secret } from "../../../keys/secret.js";
import { ed25519Signer, type Signer } from "../../../keys/signer.js";
import { CheckpointSigner, originOf } from "../../ledger/checkpoint.js";
import { otherDatabase } from "./keyring-owner.js";
import type { StoreFiles } from "./stored-keyring.js";

export const checkpointSignerOf = ({ logSeed, anchorSeed }: Keyring) =>
  new CheckpointSigner(originOf(ed25519Signer(anchorSeed).publicKey), ed25519Signer(logSeed));

/** The keys of an open store, and all that is signed with them. */
export class Custody {
  readonly checkpoints: CheckpointSigner;
  /** Signs memo transactions, and nothing else. */
  readonly anchorKey: Signer;
  private readonly logKey: Signer;
  /** Set while the stored keyring may hold a rotation that this process began and did not finish. */
  isInDoubt = false;
  /** Set once another process has changed what opens the keyring: what every transaction then fails with. */
  lockout: Error | undefined;

  constructor(
    public keyring: Keyring,
    public files: StoreFiles,
    public secret: Secret | undefined,
  ) {
    this.logKey = ed25519Signer(keyring.logSeed);
    this.anchorKey = ed25519Signer(keyring.anchorSeed);
    this.checkpoints = new CheckpointSigner(originOf(this.anchorKey.publicKey), this.logKey);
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

  signReport(report: () => Iterable<Uint8Array>): Uint8Array {
    return this.logKey.signPieces(function* () {
      yield Buffer.from("memseal-report/1\n");
      yield* report();
    });
  }

  signBundle(statement: string): Uint8Array {
    return this.logKey.sign(Buffer.from(`memseal-bundle/1\n${statement}`));
  }
}
