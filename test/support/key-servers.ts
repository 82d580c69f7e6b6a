// A real Vault and a stand-in for AWS KMS, on loopback. `.ci/install/key-providers.sh` installs them.
// Each start gives `{ uri, env }` for memseal, and stands behind a front with these controls:
//   intercept(answer)  `answer(request, pass)` now answers, as for `serve`. With no argument the front is plain again.
//   passDays(days)     The provider's clock moves on. In KMS, the deletions that fall due happen.
//   requests, stop()
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { likeKms } from "./kms-stand-in.js";
import { forward, serve } from "./loopback.js";

const INSTALLED = process.env.MEMSEAL_KEY_PROVIDERS ?? join(homedir(), ".cache/memseal/key-providers");
const DAY_MS = 86_400_000;

/** Resolves once the program has printed `ready`. It gets none of our environment, and a home of its own. */
async function run(program, args, ready) {
  const home = mkdtempSync(join(tmpdir(), "memseal-server-"));
  const child = spawn(join(INSTALLED, program), args, { env: { HOME: home, PATH: process.env.PATH }, cwd: home });
  const kill = () => child.kill("SIGKILL");
  process.once("exit", kill);
  const closed = once(child, "close");
  let output = "";
  const started = new Promise((resolve) => {
    for (const stream of [child.stdout, child.stderr]) {
      stream.on("data", (piece) => {
        output = (output + piece).slice(-20_000);
        const match = ready.exec(output);
        if (match) resolve(match);
      });
    }
  });
  const match = await Promise.race([started, closed]);
  if (child.exitCode !== null || child.signalCode !== null) throw new Error(`${program} did not start: ${output}`);
  async function stop() {
    process.off("exit", kill);
    kill();
    await closed;
    rmSync(home, { recursive: true, force: true });
  }
  return { match, home, stop };
}

async function frontOf(program, passOn) {
  let aheadMs = 0;
  let interceptor;
  const now = () => new Date(Date.now() + aheadMs);
  async function pass(request) {
    const reply = await passOn(request, now());
    return { ...reply, headers: { ...reply.headers, date: now().toUTCString() } };
  }
  const front = await serve((request) => (interceptor ? interceptor(request, () => pass(request)) : pass(request)));
  return {
    ...front,
    intercept(answer) {
      interceptor = answer;
    },
    passDays(days) {
      aheadMs += days * DAY_MS;
    },
    stop: () => Promise.all([front.stop(), program.stop()]),
  };
}

/** The token in `env` has only the policy that the manual gives. `asRoot(method, path, body)` may do anything. */
export async function startVault() {
  const root = randomBytes(12).toString("hex");
  // Vault does not say which port it got when it is given none.
  const { url, port, stop: release } = await serve(() => "reset");
  await release();
  const args = ["server", "-dev", "-dev-no-store-token", `-dev-root-token-id=${root}`];
  const program = await run("vault/bin/vault", [...args, `-dev-listen-address=127.0.0.1:${port}`], /Root Token: /);

  async function asRoot(method, path, body) {
    const request = { method, url: `/v1/${path}`, headers: { "x-vault-token": root }, body: JSON.stringify(body) };
    const reply = await forward(url, request);
    if (reply.status >= 400) throw new Error(`${method} ${path}: ${reply.status} ${reply.body}`);
    return reply.body && JSON.parse(reply.body);
  }
  async function tokenWith(policy) {
    const name = randomBytes(8).toString("hex");
    await asRoot("PUT", `sys/policies/acl/${name}`, { policy });
    return (await asRoot("POST", "auth/token/create", { policies: [name], no_default_policy: true })).auth.client_token;
  }
  await asRoot("POST", "sys/mounts/transit", { type: "transit" });
  const [, policy] = /```hcl\n(.*?)```/s.exec(readFileSync("docs/key-providers.md", "utf8"));

  const front = await frontOf(program, (request) => forward(url, request));
  const unset = { VAULT_NAMESPACE: "", TRANSIT_SECRET_ENGINE_PATH: "", BAO_ADDR: "", BAO_TOKEN: "", BAO_NAMESPACE: "" };
  const env = { ...unset, VAULT_ADDR: front.url, VAULT_TOKEN: await tokenWith(policy) };
  return { ...front, uri: "hashivault://memseal", env, asRoot, root, policy, tokenWith };
}

/** `asAdmin(action, input)` calls KMS in the region of `env`. */
export async function startKms() {
  const program = await run("moto/bin/moto_server", ["-H", "127.0.0.1", "-p", "0"], /Running on (http:\S+:\d+)\s/);
  const kms = likeKms((request) => forward(program.match[1], request));
  const front = await frontOf(program, kms);
  const env = {
    AWS_REGION: "eu-west-1",
    AWS_ACCESS_KEY_ID: "test-key-id",
    AWS_SECRET_ACCESS_KEY: "test-secret-key",
    AWS_SESSION_TOKEN: "test-session-token",
    AWS_PROFILE: "",
    AWS_EC2_METADATA_DISABLED: "true",
    AWS_ENDPOINT_URL_KMS: front.url,
    AWS_CONFIG_FILE: join(program.home, "no-config"),
    AWS_SHARED_CREDENTIALS_FILE: join(program.home, "no-credentials"),
    AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: "true",
  };

  async function asAdmin(action, input) {
    const headers = {
      "x-amz-target": `TrentService.${action}`,
      "content-type": "application/x-amz-json-1.1",
      // moto reads the service and the region from here, and checks no signature.
      authorization: `AWS4-HMAC-SHA256 Credential=admin/20260101/${env.AWS_REGION}/kms/aws4_request, Signature=0`,
    };
    const reply = await forward(front.url, { method: "POST", url: "/", headers, body: JSON.stringify(input) });
    if (reply.status >= 400) throw new Error(`${action}: ${reply.status} ${reply.body}`);
    return JSON.parse(reply.body);
  }
  return { ...front, uri: `awskms://127.0.0.1:${front.port}/alias/memseal`, env, asAdmin };
}
