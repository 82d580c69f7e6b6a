// A transit key for each epoch, in Vault or OpenBao.
import * as z from "zod";
import { checkedId, idsAmong } from "./epoch-id.js";
import { providerRefused, providerUnavailable } from "./errors.js";
import type { EpochKey, KeyProvider } from "./provider.js";
import { clockOf } from "./remote.js";
import { type Reply, VaultClient } from "./vault-client.js";

const ENCRYPTED = z.object({ ciphertext: z.string().min(1) });
const DECRYPTED = z.object({ plaintext: z.base64().min(1) });
const LISTED = z.object({ keys: z.array(z.string()) });
const DESCRIBED = z.object({ deletion_allowed: z.boolean() });

// A missing mount is a 404 too, but says why. So is a proxy's, which has no list of errors.
const isNothingThere = ({ status, errors }: Reply) => status === 404 && errors?.length === 0;
const isKeyNotFound = ({ status, errors }: Reply) => status === 400 && errors?.[0] === "encryption key not found";
const isNotItsCiphertext = ({ status, errors }: Reply) =>
  status === 400 && /message authentication failed/.test(errors?.[0] ?? "");

const base64 = (data: string | Uint8Array) => Buffer.from(data).toString("base64");

export class VaultProvider implements KeyProvider {
  readonly #vault = new VaultClient();
  readonly #stem: string;
  /**
   * A key that is never destroyed and guards no secret. A `ref` is something that it encrypted, so that a key counts as
   * gone only in the engine that made it, and not in another server, namespace or mount, which never had it.
   */
  readonly #mark: string;

  constructor(name: string) {
    this.#stem = `${name}-`;
    this.#mark = `${name}-mark`;
  }

  async create(id: string, secret: Uint8Array, signal: AbortSignal) {
    const name = this.#nameOf(id);
    const ref = await this.#makeAndEncrypt(this.#mark, id, Buffer.from("memseal"), signal);
    const wrapped = Buffer.from(await this.#makeAndEncrypt(name, id, secret, signal));
    return { wrapped, ref };
  }

  async unwrap(key: EpochKey, wrapped: Uint8Array, signal: AbortSignal) {
    const body = { ciphertext: Buffer.from(wrapped).toString(), associated_data: base64(key.id) };
    const path = `decrypt/${this.#nameOf(key.id)}`;
    const reply = await this.#vault.send({ method: "POST", path, body, meansAbsent: isKeyNotFound }, signal);
    if (!reply.isAbsent) return Buffer.from(this.#vault.dataOf(reply, DECRYPTED).plaintext, "base64");
    await this.#requireMark(key, signal);
    return undefined;
  }

  async list(prefix: string, signal: AbortSignal) {
    const reply = await this.#vault.send(
      { method: "GET", path: "keys?list=true", meansAbsent: isNothingThere },
      signal,
    );
    const names = reply.isAbsent ? [] : this.#vault.dataOf(reply, LISTED).keys;
    return { ids: idsAmong(names, this.#stem, prefix), now: clockOf(this.#vault.name, reply.headers.get("date")) };
  }

  async destroy(key: EpochKey, signal: AbortSignal) {
    const name = this.#nameOf(key.id);
    const found = await this.#describe(name, signal);
    if (!found) {
      await this.#requireMark(key, signal);
      return undefined;
    }

    let failure: unknown = providerUnavailable(`${this.#vault.name} still has the key ${name} after deleting it.`);
    try {
      if (!found.deletion_allowed) {
        const body = { deletion_allowed: true };
        await this.#vault.send({ method: "POST", path: `keys/${name}/config`, body }, signal);
      }
      await this.#vault.send({ method: "DELETE", path: `keys/${name}` }, signal);
    } catch (error) {
      failure = error;
    }
    // Only this decides. A deletion that was repeated fails though it worked, and a key that OpenBao has only
    // soft-deleted is still described.
    if (await this.#describe(name, signal)) throw failure;
    return undefined;
  }

  #nameOf = (id: string) => this.#stem + checkedId(id);

  /** Making a key that exists changes nothing. By default it can be neither exported nor backed up in the clear. */
  async #makeAndEncrypt(name: string, id: string, plaintext: Uint8Array, signal: AbortSignal): Promise<string> {
    await this.#vault.send({ method: "POST", path: `keys/${name}`, body: { type: "aes256-gcm96" } }, signal);
    // The key's description comes first so that no secret is sent to an engine of another kind, which would store it.
    if (!(await this.#describe(name, signal)))
      throw providerUnavailable(`${this.#vault.name} lacks its new key ${name}.`);
    const body = { plaintext: base64(plaintext), associated_data: base64(id) };
    const reply = await this.#vault.send({ method: "POST", path: `encrypt/${name}`, body }, signal);
    return this.#vault.dataOf(reply, ENCRYPTED).ciphertext;
  }

  async #describe(name: string, signal: AbortSignal) {
    const reply = await this.#vault.send({ method: "GET", path: `keys/${name}`, meansAbsent: isNothingThere }, signal);
    return reply.isAbsent ? undefined : this.#vault.dataOf(reply, DESCRIBED);
  }

  async #requireMark({ id, ref }: EpochKey, signal: AbortSignal): Promise<void> {
    const isHere = ref === undefined ? await this.#describe(this.#mark, signal) : await this.#opensRef(id, ref, signal);
    if (isHere) return;
    const cure = "Check VAULT_ADDR, VAULT_NAMESPACE and TRANSIT_SECRET_ENGINE_PATH.";
    throw providerRefused(`The key ${this.#nameOf(id)} was not made in this engine of ${this.#vault.name}. ${cure}`);
  }

  async #opensRef(id: string, ref: string, signal: AbortSignal): Promise<boolean> {
    const body = { ciphertext: ref, associated_data: base64(id) };
    const meansAbsent = (reply: Reply) => isKeyNotFound(reply) || isNotItsCiphertext(reply);
    const reply = await this.#vault.send({ method: "POST", path: `decrypt/${this.#mark}`, body, meansAbsent }, signal);
    return !reply.isAbsent && DECRYPTED.safeParse(reply.data).success;
  }
}
