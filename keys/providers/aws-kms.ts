// A KMS key for each epoch. Rotating one key would not do, since KMS keeps its old material.
import type { AliasListEntry, KeyMetadata, KMS } from "@aws-sdk/client-kms";
import { loadPeer } from "../../base/optional-peer.js";
import { explained, isNamed } from "./aws-kms-errors.js";
import { checkedId, idsAmong } from "./epoch-id.js";
import { providerRefused, providerUnavailable } from "./errors.js";
import type { EpochKey, KeyProvider } from "./provider.js";
import { clockOf, patiently, refusePlainHttp } from "./remote.js";

type Sdk = typeof import("@aws-sdk/client-kms");

/** The name of the tag, and of the encryption context, that holds the epoch's id. */
const EPOCH = "memseal:epoch";
const NAME_TAG = "memseal:name";
/** The least that KMS allows. */
const WAITING_DAYS = 7;
const SETTLING_PAUSES_MS = [250, 500, 1000, 2000, 4000, 8000];

/** An ARN up to its account. */
const homeOf = (arn: string) => arn.split(":").slice(0, 5).join(":");

function present<Value>(value: Value | undefined): Value {
  if (value === undefined) throw providerUnavailable("AWS KMS gave an incomplete answer.");
  return value;
}

/** KMS is eventually consistent: for a while after a change, it may deny that the key exists or is in its new state. */
function settled<Result>(signal: AbortSignal, work: () => Promise<Result>): Promise<Result> {
  const mayPass = (error: unknown) => isNamed(error, "NotFoundException", "KMSInvalidStateException");
  return patiently(work, { pausesMs: SETTLING_PAUSES_MS, mayPass, signal });
}

/** `name` is what follows `alias/`. Region and credentials are found as by any AWS tool. */
export async function awsKmsProvider(name: string, endpoint: string | undefined): Promise<KeyProvider> {
  const sdk = await loadPeer(["@aws-sdk/client-kms"], () => import("@aws-sdk/client-kms"));
  const keys = new KmsKeys(sdk, name, endpoint);
  const explaining = <Result>(signal: AbortSignal, work: Promise<Result>) =>
    work.catch((error) => Promise.reject(explained(error, signal)));
  return {
    create: (id, secret, signal) => explaining(signal, keys.create(id, secret, signal)),
    unwrap: (key, wrapped, signal) => explaining(signal, keys.unwrap(key, wrapped, signal)),
    list: (prefix, signal) => explaining(signal, keys.list(prefix, signal)),
    destroy: (key, signal) => explaining(signal, keys.destroy(key, signal)),
  };
}

/** Throws the SDK's own errors. */
class KmsKeys implements KeyProvider {
  readonly #sdk: Sdk;
  readonly #kms: KMS;
  readonly #name: string;

  constructor(sdk: Sdk, name: string, endpoint: string | undefined) {
    this.#sdk = sdk;
    this.#name = name;
    this.#kms = new sdk.KMS({ endpoint });
    // The endpoint may also come from the SDK's own variables and files, so it is checked in each request.
    this.#kms.middlewareStack.add(
      (next) => (args) => {
        refusePlainHttp("The endpoint of AWS KMS", args.request as URL);
        return next(args);
      },
      { step: "build" },
    );
  }

  async create(id: string, secret: Uint8Array, abortSignal: AbortSignal) {
    const options = { abortSignal };
    const Tags = [
      { TagKey: EPOCH, TagValue: checkedId(id) },
      { TagKey: NAME_TAG, TagValue: this.#name },
    ];
    const Description = "One epoch of a memseal store. `memseal shred` deletes it when its time has come.";
    const ref = present((await this.#kms.createKey({ Description, Tags }, options)).KeyMetadata?.Arn);
    try {
      // The alias comes first, so that `list` finds every key that ever wrapped anything.
      await settled(abortSignal, () => this.#addAlias(id, ref, abortSignal));
      const input = { KeyId: ref, Plaintext: secret, EncryptionContext: { [EPOCH]: id } };
      const { CiphertextBlob } = await settled(abortSignal, () => this.#kms.encrypt(input, options));
      return { wrapped: present(CiphertextBlob), ref };
    } catch (error) {
      // Nobody holds anything that it wrapped, and each failed try would leave one more key to pay for.
      await this.#scheduleDeletion(ref, abortSignal).catch(() => undefined);
      throw error;
    }
  }

  async unwrap(key: EpochKey, CiphertextBlob: Uint8Array, abortSignal: AbortSignal) {
    const input = { KeyId: this.#keyIdOf(key), CiphertextBlob, EncryptionContext: { [EPOCH]: key.id } };
    return settled(abortSignal, async () => {
      try {
        return present((await this.#kms.decrypt(input, { abortSignal })).Plaintext);
      } catch (error) {
        // A ciphertext whose key was deleted can also be answered with a denial.
        if (!isNamed(error, "NotFoundException", "KMSInvalidStateException", "AccessDeniedException")) throw error;
        const found = await this.#describe(key, abortSignal).catch((second) => {
          throw isNamed(second, "AccessDeniedException") ? error : second;
        });
        if (!found || found.KeyState === "PendingDeletion") return undefined;
        throw error;
      }
    });
  }

  async list(prefix: string, signal: AbortSignal) {
    const { aliases, date } = await this.#aliases(signal);
    const names = aliases.map(({ AliasName = "" }) => AliasName);
    return { ids: idsAmong(names, `alias/${this.#name}/`, prefix), now: clockOf("AWS KMS", date) };
  }

  async destroy(key: EpochKey, abortSignal: AbortSignal) {
    return settled(abortSignal, async () => {
      const found = await this.#describe(key, abortSignal);
      if (!found) return undefined;
      const arn = present(found.Arn);
      // An alias can be pointed at any key, and a ref can be edited.
      const { Tags = [] } = await this.#kms.listResourceTags({ KeyId: arn }, { abortSignal });
      if (!Tags.some(({ TagKey, TagValue }) => TagKey === EPOCH && TagValue === key.id)) {
        throw providerRefused(`${arn} lacks the tag ${EPOCH}=${key.id}, so memseal will not delete it.`);
      }
      if (found.KeyState === "PendingDeletion") return present(found.DeletionDate);
      return this.#scheduleDeletion(arn, abortSignal);
    });
  }

  #aliasOf = (id: string) => `alias/${this.#name}/${checkedId(id)}`;

  /** A key that only `list` has named has no ref. */
  #keyIdOf({ id, ref }: EpochKey): string {
    const alias = this.#aliasOf(id);
    if (ref === undefined) return alias;
    if (!/^arn:[\w-]+:kms:[\w-]+:\d+:key\/[\w-]+$/.test(ref))
      throw providerRefused(`${alias} is stored with no key's ARN.`);
    return ref;
  }

  async #addAlias(id: string, arn: string, abortSignal: AbortSignal): Promise<void> {
    const AliasName = this.#aliasOf(id);
    try {
      await this.#kms.createAlias({ AliasName, TargetKeyId: arn }, { abortSignal });
    } catch (error) {
      // The SDK repeats a request whose answer was lost.
      if (!isNamed(error, "AlreadyExistsException")) throw error;
      const { KeyMetadata } = await this.#kms.describeKey({ KeyId: AliasName }, { abortSignal });
      if (KeyMetadata?.Arn !== arn) throw error;
    }
  }

  async #scheduleDeletion(KeyId: string, abortSignal: AbortSignal): Promise<Date> {
    const input = { KeyId, PendingWindowInDays: WAITING_DAYS };
    return present((await this.#kms.scheduleKeyDeletion(input, { abortSignal })).DeletionDate);
  }

  /** Undefined if the key is gone. KMS also says "not found" of a key in another region, and of one that is very new. */
  async #describe(key: EpochKey, abortSignal: AbortSignal): Promise<KeyMetadata | undefined> {
    try {
      return present((await this.#kms.describeKey({ KeyId: this.#keyIdOf(key) }, { abortSignal })).KeyMetadata);
    } catch (error) {
      if (!isNamed(error, "NotFoundException")) throw error;
      // These are always of our own region and account, and those that AWS predefines are among them.
      const { aliases } = await this.#aliases(abortSignal);
      const home = homeOf(present(aliases[0]?.AliasArn));
      if (key.ref !== undefined && homeOf(key.ref) !== home) {
        const cure = "Set AWS_REGION and the credentials to the key's own.";
        throw providerRefused(`${key.ref} cannot be seen from ${home}. ${cure}`);
      }
      // KMS deletes a key's aliases with it.
      if (aliases.some(({ AliasName }) => AliasName === this.#aliasOf(key.id))) throw error;
      return undefined;
    }
  }

  async #aliases(abortSignal: AbortSignal) {
    const aliases: AliasListEntry[] = [];
    let date: string | undefined;
    let Marker: string | undefined;
    do {
      const command = new this.#sdk.ListAliasesCommand({ Limit: 100, Marker });
      command.middlewareStack.add(
        (next) => async (args) => {
          const result = await next(args);
          date = (result.response as { headers: Record<string, string> }).headers.date;
          return result;
        },
        { step: "deserialize" },
      );
      const page = await this.#kms.send(command, { abortSignal });
      aliases.push(...present(page.Aliases));
      Marker = page.Truncated ? present(page.NextMarker) : undefined;
    } while (Marker !== undefined);
    return { aliases, date };
  }
}
