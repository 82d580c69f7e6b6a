// Requests to the transit engine of Vault or OpenBao, and what each failure means.
import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import * as z from "zod";
import { attempt } from "../../base/attempt.js";
import { badInput, MemsealError } from "../../base/error.js";
import { withoutEndSlashes } from "../../base/paths.js";
import { providerRefused, providerUnavailable } from "./errors.js";
import { patiently, refusePlainHttp, tooSlow } from "./remote.js";

const PAUSES_MS = [200, 400, 800];
const PRINTABLE = /^[!-~]+$/;
const MOUNT = /^\w[\w.-]*(\/\w[\w.-]*)*$/;
const BODY = z.object({ data: z.unknown().optional(), errors: z.array(z.string()).optional() });

export interface Call {
  method: "GET" | "POST" | "DELETE";
  /** Under the engine's mount. */
  path: string;
  body?: object;
  /** Tells the one failure that is an answer. */
  meansAbsent?(reply: Reply): boolean;
}

export interface Reply {
  status: number;
  headers: Headers;
  data: unknown;
  /** Undefined if the body is not one of Vault's errors, as when a proxy wrote it. */
  errors: string[] | undefined;
}

const badSetting = (message: string) => badInput(message, "bad_key_provider");

/** Were one of two to win, one server's token could go to the other. */
function agreed(name: string, vault: string | undefined, bao: string | undefined): string | undefined {
  if (vault && bao && vault !== bao) throw badSetting(`VAULT_${name} and BAO_${name} differ. Unset one of them.`);
  return (vault || bao)?.trim() || undefined;
}

function addressOfServer(): URL {
  const text = agreed("ADDR", process.env.VAULT_ADDR, process.env.BAO_ADDR) ?? "";
  const address = attempt(() => new URL(text));
  if (!address || address.username || address.password || address.search) {
    throw badSetting("Set VAULT_ADDR to the server's address, with no password: https://vault.example.com:8200.");
  }
  refusePlainHttp("VAULT_ADDR", address);
  return address;
}

/** Read at each call, since an agent replaces it. There is none when a Vault proxy adds its own. */
function currentToken(): string | undefined {
  const token =
    agreed("TOKEN", process.env.VAULT_TOKEN, process.env.BAO_TOKEN) ??
    attempt(() => readFileSync(join(homedir(), ".vault-token"), "utf8").trim());
  // `fetch` would quote it in its complaint.
  if (token && !PRINTABLE.test(token)) throw badSetting("The Vault token holds a character that no token has.");
  return token || undefined;
}

const isUnavailable = (error: unknown) => error instanceof MemsealError && error.code === "key_provider_unavailable";

export class VaultClient {
  readonly #address = addressOfServer();
  readonly #namespace = agreed("NAMESPACE", process.env.VAULT_NAMESPACE, process.env.BAO_NAMESPACE);
  readonly #mount = withoutEndSlashes(process.env.TRANSIT_SECRET_ENGINE_PATH || "transit").replace(/^\/+/, "");
  /** How messages name the server. */
  readonly name = `Vault at ${this.#address.origin}`;

  constructor() {
    if (!MOUNT.test(this.#mount)) throw badSetting("TRANSIT_SECRET_ENGINE_PATH is not a path such as transit.");
    if (this.#namespace && !PRINTABLE.test(this.#namespace)) throw badSetting("VAULT_NAMESPACE is not a namespace.");
  }

  /** Resolves to a success, or to the failure that the call takes for an answer. Every call is safe to repeat. */
  async send(call: Call, signal: AbortSignal): Promise<Reply & { isAbsent: boolean }> {
    const once = async () => {
      const token = currentToken();
      const reply = await this.#exchange(call, token, signal);
      const isAbsent = call.meansAbsent?.(reply) ?? false;
      if (reply.status >= 300 && !isAbsent) throw this.#failure(call, reply, token);
      return { ...reply, isAbsent };
    };
    return patiently(once, { pausesMs: PAUSES_MS, mayPass: isUnavailable, signal });
  }

  dataOf<Data>(reply: Reply, schema: z.ZodType<Data>): Data {
    const { success, data } = schema.safeParse(reply.data);
    if (!success) throw providerRefused(`${this.name} does not answer at ${this.#mount}/ as a transit engine does.`);
    return data;
  }

  async #exchange({ method, path, body }: Call, token: string | undefined, signal: AbortSignal): Promise<Reply> {
    const url = `${this.#address.origin}${withoutEndSlashes(this.#address.pathname)}/v1/${this.#mount}/${path}`;
    const headers = new Headers({ "content-type": "application/json", "x-vault-request": "true" });
    if (token) headers.set("x-vault-token", token);
    if (this.#namespace) headers.set("x-vault-namespace", this.#namespace);
    try {
      // `fetch` would carry the token and the secret to wherever a redirect points.
      const response = await fetch(url, { method, headers, body: JSON.stringify(body), redirect: "manual", signal });
      const text = await response.text();
      const answer = attempt(() => BODY.parse(JSON.parse(text)));
      return { status: response.status, headers: response.headers, data: answer?.data, errors: answer?.errors };
    } catch (error) {
      if (signal.aborted) throw tooSlow(this.name);
      const code = String((error as { cause?: { code?: string } }).cause?.code ?? "no answer");
      if (/CERT|SIGNATURE/.test(code)) {
        const cure = "If your own authority signed it, name that in NODE_EXTRA_CA_CERTS.";
        throw providerRefused(`The certificate of ${this.name} is not trusted (${code}). ${cure}`);
      }
      throw providerUnavailable(`${this.name} cannot be reached (${code}).`);
    }
  }

  #failure({ method, path }: Call, { status, headers, errors = [] }: Reply, token: string | undefined): MemsealError {
    const request = `${method} ${this.#mount}/${path}`;
    const words = (token ? errors.join(" ").replaceAll(token, "…") : errors.join(" ")).replace(/[^!-~…]+/g, " ").trim();
    const answered = `${this.name} answered ${request} with ${status}${words ? `: ${words.slice(0, 200)}` : ""}.`;

    if (status < 400) {
      const active = attempt(() => new URL(headers.get("location") ?? "").origin) ?? "another address";
      const cure = "If that is the active node, set VAULT_ADDR to it.";
      return providerRefused(`${this.name} redirects to ${active}, and the token is sent nowhere else. ${cure}`);
    }
    if (status === 401 || status === 403) {
      const why = token ? "The token has expired, or its policy lacks this path." : "Set VAULT_TOKEN, or log in.";
      return providerRefused(`${this.name} forbids ${request}. ${why}`);
    }
    if (status === 404 && /no handler for route|unsupported path/.test(words)) {
      const cure = "Enable one, or set TRANSIT_SECRET_ENGINE_PATH and VAULT_NAMESPACE.";
      return providerRefused(`${this.name} has no transit engine at ${this.#mount}/. ${cure}`);
    }
    if (status === 503 && /sealed/.test(words)) return providerUnavailable(`${this.name} is sealed. Unseal it.`);
    if (status === 429) return providerUnavailable(`${this.name} is throttling requests. Try again later.`);
    // With 412, a node says that it has not yet caught up with the active one.
    return status === 412 || status >= 500 ? providerUnavailable(answered) : providerRefused(answered);
  }
}
