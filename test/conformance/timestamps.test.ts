// RFC 3161 against other people's authorities, tokens and verifiers. .ci/install/timestamp-authority.sh installs them.
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { chromium } from "playwright-core";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { trusting } from "../../verify/time/roots.js";
import { bundlePaths, newStore } from "../anchor/support.js";
import { buildRelease1 } from "../stress/release-1.js";
import { authority, makeAuthority, OID } from "../support/authority.js";
import { builtFile, l3Verify, memseal, runNode } from "../support/commands.js";
import { filesUnder, sharedPath, tempDir } from "../support/files.js";
import { serve } from "../support/loopback.js";
import { tokensIn } from "../time/support.js";
import { asFile, brief, fileOf } from "../verify/support.js";

const openssl = (cwd, line) => execFileSync("openssl", line.split(" "), { cwd, stdio: "pipe" });

const KEYS = { RSA: "rsa:2048", ECDSA: "ec -pkeyopt ec_paramgen_curve:P-384" };
const CONFIG = (ess) => `[tsa]
default_tsa = ours
[ours]
serial = serial
signer_cert = signer.pem
signer_key = signer.key
signer_digest = sha256
default_policy = 1.2.3.4.1
digests = sha1, sha256
accuracy = secs:1, millisecs:500, microsecs:100
clock_precision_digits = 3
ordering = yes
tsa_name = yes
ess_cert_id_alg = ${ess}
[signer]
extendedKeyUsage = critical, timeStamping
`;

/** `openssl ts -reply` behind a server on loopback. */
async function opensslAuthority(key = KEYS.ECDSA, ess = "sha256") {
  const cwd = tempDir();
  writeFileSync(join(cwd, "tsa.cnf"), CONFIG(ess));
  writeFileSync(join(cwd, "serial"), "01\n");
  openssl(cwd, `req -x509 -newkey ${key} -nodes -keyout root.key -out root.pem -subj /CN=Root -days 2`);
  openssl(cwd, `req -newkey ${key} -nodes -keyout signer.key -out signer.csr -subj /CN=OpenSSL`);
  const issuer = "-CA root.pem -CAkey root.key -set_serial 2";
  openssl(cwd, `x509 -req -in signer.csr ${issuer} -out signer.pem -days 1 -extfile tsa.cnf -extensions signer`);
  const server = await authority();
  server.reply = (request) => {
    writeFileSync(join(cwd, "request.tsq"), request);
    return openssl(cwd, "ts -reply -config tsa.cnf -queryfile request.tsq");
  };
  const stamp = (message, hash) => server.reply(openssl(cwd, `ts -query -data ${fileOf(message)} -${hash} -cert`));
  return { url: server.url, rootFile: join(cwd, "root.pem"), stamp };
}

/** With keys of its own making. It is told not to ask the network for the time. */
async function sigstoreAuthority() {
  const vacant = await serve(() => ({}));
  await vacant.stop();
  const flags = ["--host=127.0.0.1", `--port=${vacant.port}`, "--timestamp-signer=memory", "--disable-ntp-monitoring"];
  const program = resolve("node_modules/.cache/go-tools/timestamp-server");
  const server = spawn(program, ["serve", ...flags, "--include-chain-in-response"], { stdio: "ignore" });
  await once(server, "spawn");
  onTestFinished(() => void server.kill("SIGKILL"));
  const url = `${vacant.url}/api/v1/timestamp`;
  const chain = await vi.waitFor(async () => (await fetch(`${url}/certchain`)).text(), {
    timeout: 60_000,
    interval: 200,
  });
  return { url, rootFile: fileOf(chain.slice(chain.lastIndexOf("-----BEGIN"))) };
}

async function anchoredWith({ url }) {
  const [store, to] = [await newStore(), tempDir()];
  const result = await memseal(["l3", "--to", to, "--tsa", url, "--db", store.path, "--keyring", `${store.path}.key`]);
  expect(result.status, result.stdout + result.stderr).toBe(0);
  const verdict = async (...args) => (await l3Verify([store.key, ...args, "--json"])).json();
  return { ...store, to, verdict };
}

/** The manual's recipe, to the letter. */
function byTheManual(folder, rootFile) {
  const [, recipe] = /```sh\n([^`]*openssl ts -verify[^`]*)```/.exec(readFileSync("docs/l3.md", "utf8"));
  const cwd = tempDir();
  writeFileSync(join(cwd, "root.pem"), readFileSync(rootFile));
  const env = { ...process.env, BUNDLE: bundlePaths(folder)[0], TOKEN: tokensIn(folder)[0] };
  return spawnSync("sh", ["-ec", recipe], { cwd, env, encoding: "utf8" }).stdout.trim();
}

test.each([
  ["openssl ts, with RSA and an ESSCertID", () => opensslAuthority(KEYS.RSA, "sha1")],
  ["openssl ts, with ECDSA and an ESSCertIDv2", () => opensslAuthority()],
  ["sigstore's timestamp-authority", sigstoreAuthority],
  ["the tests' own authority", () => authority()],
])("a token from %s verifies, here and in OpenSSL, under its own root alone", async (_, start) => {
  const tsa = await start();
  const { memory, ids, to, verdict } = await anchoredWith(tsa);
  const otherRoot = fileOf(makeAuthority().pem);
  const ofFolder = await verdict("--from", to, "--tsa-cert", tsa.rootFile);
  expect([brief(ofFolder), ofFolder.timestamps.length]).toEqual(["verified", 1]);
  const ofFile = await verdict("--file", fileOf(await memory.prove(ids[0])), "--tsa-cert", tsa.rootFile);
  expect(ofFile.timestamps).toEqual(ofFolder.timestamps);
  expect(brief(await verdict("--from", to, "--tsa-cert", otherRoot))).toBe("unchecked timestamp_untrusted");
  expect([byTheManual(to, tsa.rootFile), byTheManual(to, otherRoot)]).toEqual([
    "Verification: OK",
    "Verification: FAILED",
  ]);
});

test("OpenSSL's token of another message fails, as does one in SHA-1", async () => {
  const tsa = await opensslAuthority();
  const { to, verdict } = await anchoredWith(tsa);
  for (const [hash, expected] of [
    ["sha256", "failed timestamp_mismatch"],
    ["sha1", "failed timestamp_invalid"],
  ]) {
    writeFileSync(tokensIn(to)[0], tsa.stamp("hello", hash));
    expect(brief(await verdict("--from", to, "--tsa-cert", tsa.rootFile))).toBe(expected);
  }
});

// No real authority will sign these, so the tests' own does, and OpenSSL is asked for a second opinion.
test.each([
  ["no timestamping use", { signer: { uses: [OID.codeSigning] } }, "timestamping alone"],
  ["a time after its certificate's", { signer: { until: "2020-01-01" } }, "not valid"],
  ["a time before its certificate's", { signer: { from: "2098-01-01" } }, "not valid"],
  ["an issuer that is no CA", { intermediate: { ca: false } }, "may not issue"],
])("a token with %s fails, here and in OpenSSL", async (_, options, why) => {
  const [{ memory, l3, key }, to, faulty] = [await newStore(), tempDir(), await authority(options)];
  await l3.anchor({ to });
  writeFileSync(join(to, "a.tsr"), faulty.stamp(`${(await memory.checkpoint()).split("\n\n")[0]}\n`));
  const { status, stdout } = await l3Verify([key, "--from", to, "--tsa-cert", faulty.rootFile]);
  expect([status, stdout, byTheManual(to, faulty.rootFile)]).toEqual([
    1,
    expect.stringContaining(why),
    "Verification: FAILED",
  ]);
});

describe("recorded tokens of public authorities", () => {
  const read = (name) => readFileSync(sharedPath(`vectors/rfc3161/${name}`));
  const [SIGSTORE, IDENTRUST] = ["sigstage/ts_chain.pem", "identrust/root.der"];
  const opened = async (name, roots) => (await trusting([asFile(read(roots))]))(read(name));

  test.each([
    ["sigstage/response-sha256.tsr", "sha256", SIGSTORE, IDENTRUST],
    ["sigstage/response-sha384.tsr", "sha384", SIGSTORE, IDENTRUST],
    ["sigstage/response-sha512.tsr", "sha512", SIGSTORE, IDENTRUST],
    ["sigstage/response-no-embedded-cert.tsr", "sha256", SIGSTORE, IDENTRUST],
    ["identrust/response-sha512.tsr", "sha512", IDENTRUST, SIGSTORE],
  ])(
    "%s is over hello, at the time that OpenSSL reads, and under its own root alone",
    async (name, hash, own, other) => {
      const text = openssl(undefined, `ts -reply -in ${fileOf(read(name))} -text`).toString();
      const time =
        Date.parse(/Time stamp: (.*)/.exec(text)[1]) / 1000 + Number(/Accuracy: (0x\w+) sec/.exec(text)?.[1] ?? 0);
      const imprint = createHash(hash).update("hello").digest("hex");
      expect(await opened(name, own)).toMatchObject({ imprint, time, isTrusted: true });
      expect((await opened(name, other)).isTrusted).toBe(false);
    },
  );

  test("the one with a changed signature fails", async () => {
    const refusal = { code: "timestamp_invalid" };
    await expect(opened("sigstage/response-invalid-signature.tsr", SIGSTORE)).rejects.toMatchObject(refusal);
  });
});

test("release 1's l3-verify accepts a folder with tokens", async () => {
  const { key, to } = await anchoredWith(await authority());
  const { status } = await runNode([join(buildRelease1().dist, "l3-verify.js"), key, "--from", to]);
  expect([tokensIn(to).length, status]).toEqual([1, 0]);
});

test("memseal/verify checks a token in Chromium", async () => {
  const tsa = await opensslAuthority(KEYS.RSA);
  const { key, to } = await anchoredWith(tsa);
  const script = {
    headers: { "content-type": "text/javascript" },
    body: readFileSync(builtFile("verify-browser.js"), "utf8"),
  };
  const site = await serve(({ url }) => (url === "/verify.js" ? script : { headers: { "content-type": "text/html" } }));
  onTestFinished(site.stop);
  const browser = await chromium.launch({
    executablePath: execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
  });
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  await page.goto(site.url);
  await page.addScriptTag({ type: "module", content: 'import { verify } from "/verify.js"; window.verify = verify;' });
  await page.waitForFunction("window.verify");
  const files = [...filesUnder(to)].map(([name, bytes]) => [name, [...bytes]]);
  const inBrowser = (tsaCert) =>
    page.evaluate(
      ({ key, files, tsaCert }) =>
        window.verify(key, { from: files.map(([name, bytes]) => new File([Uint8Array.from(bytes)], name)), tsaCert }),
      { key, files, tsaCert },
    );
  expect((await inBrowser(readFileSync(tsa.rootFile, "utf8"))).timestamps).toMatchObject([{ authority: "OpenSSL" }]);
  expect(brief(await inBrowser(makeAuthority().pem))).toBe("unchecked timestamp_untrusted");
});
