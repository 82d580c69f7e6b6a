// The real SDK, against moto.
import { readFileSync } from "node:fs";
import { inspect } from "node:util";
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test, vi } from "vitest";
import { providerNamed } from "../../keys/providers/named.js";
import {
  expectEveryCall,
  newEpoch,
  newId,
  REFUSED,
  saying,
  signal,
  testContract,
  UNAVAILABLE,
  unwrapped,
} from "../keys/provider-contract.js";
import { startKms } from "../support/key-servers.js";
import { actionOf, kmsFailure } from "../support/kms-stand-in.js";

const DAY_MS = 86_400_000;
let kms;
let provider;
let epoch;

function open(env = {}, uri = kms.uri) {
  for (const [name, value] of Object.entries({ ...kms.env, ...env })) vi.stubEnv(name, value);
  return providerNamed(uri);
}

beforeAll(async () => {
  kms = await startKms();
  return kms.stop;
});
beforeEach(async () => {
  provider = await open();
  epoch = await newEpoch(provider);
  kms.requests.length = 0;
});
afterEach(() => kms.intercept());
afterAll(() => vi.unstubAllEnvs());

const stateOf = async (KeyId) => (await kms.asAdmin("DescribeKey", { KeyId })).KeyMetadata.KeyState;
const aliasOf = ({ id }) => `alias/memseal/${id}`;

/** The first request for each of these actions gets `answer`. */
function failOnce(actions, answer) {
  const waiting = new Set(actions);
  kms.intercept((request, pass) => (waiting.delete(actionOf(request)) ? answer(pass) : pass()));
  return waiting;
}

describe("the contract", () => testContract(open, () => kms.passDays(8)));

test("a key has its alias, and binds its id", async () => {
  expect((await kms.asAdmin("DescribeKey", { KeyId: aliasOf(epoch) })).KeyMetadata.Arn).toBe(epoch.ref);
  await expect(unwrapped(provider, { ...epoch, id: newId() })).rejects.toMatchObject(REFUSED);
  expect(await unwrapped(await open({}, "awskms:///alias/memseal"), epoch)).toEqual(epoch.secret);
});

test("it uses exactly the actions of the manual's policy, and opens a store with one", async () => {
  await unwrapped(provider, epoch);
  expect(kms.requests.map(actionOf)).toEqual(["Decrypt"]);
  await provider.destroy(await newEpoch(provider), signal);
  await provider.list("", signal);
  const [, policy] = /```json\n(.*?)```/s.exec(readFileSync("docs/key-providers.md", "utf8"));
  const allowed = JSON.parse(policy).Statement.flatMap(({ Action }) => Action);
  // CreateKey needs that one for its tags.
  expect(new Set([...kms.requests.map((each) => `kms:${actionOf(each)}`), "kms:TagResource"])).toEqual(
    new Set(allowed),
  );
});

test("a deletion is due in 7 days by the provider's clock, and counts only once it has happened", async () => {
  kms.passDays(100);
  const { now } = await provider.list("", signal);
  expect(now - Date.now()).toBeGreaterThan(99 * DAY_MS);
  const due = await provider.destroy(epoch, signal);
  expect(Math.round((due - now) / DAY_MS)).toBe(7);
  kms.passDays(6);
  expect(await provider.destroy(epoch, signal)).toEqual(due);
  expect(await unwrapped(provider, epoch)).toBeUndefined();
  expect((await provider.list(epoch.id, signal)).ids).toEqual([epoch.id]);
  kms.passDays(2);
  expect(await provider.destroy(epoch, signal)).toBeUndefined();
});

test("a cancelled deletion leaves a disabled key, which is refused and is scheduled again", async () => {
  const due = await provider.destroy(epoch, signal);
  await kms.asAdmin("CancelKeyDeletion", { KeyId: epoch.ref });
  kms.passDays(8);
  await expect(unwrapped(provider, epoch)).rejects.toMatchObject(saying(REFUSED, /is disabled/));
  expect((await provider.destroy(epoch, signal)) - due).toBeGreaterThan(7 * DAY_MS);
  expect(await stateOf(epoch.ref)).toBe("PendingDeletion");
});

test("a key whose alias was removed is still destroyed by its ARN", async () => {
  await kms.asAdmin("DeleteAlias", { AliasName: aliasOf(epoch) });
  expect(await provider.destroy(epoch, signal)).toBeInstanceOf(Date);
});

test("only the key that was made for an id is deleted", async () => {
  const { Arn, KeyId } = (await kms.asAdmin("CreateKey", {})).KeyMetadata;
  const id = newId();
  await kms.asAdmin("CreateAlias", { AliasName: aliasOf({ id }), TargetKeyId: KeyId });
  for (const key of [{ id }, { id, ref: Arn }, { id, ref: epoch.ref }]) {
    await expect(provider.destroy(key, signal)).rejects.toMatchObject(saying(REFUSED, /lacks the tag/));
  }
  await expect(provider.destroy({ id: epoch.id, ref: "alias/other" }, signal)).rejects.toMatchObject(REFUSED);
  expect([await stateOf(Arn), await stateOf(epoch.ref)]).toEqual(["Enabled", "Enabled"]);
});

test("a key in another region or account does not pass for destroyed", async () => {
  const elsewhere = saying(REFUSED, /cannot be seen from/);
  const foreign = { ...epoch, ref: "arn:aws:kms:eu-west-1:999999999999:key/1234abcd-12ab-34cd-56ef-1234567890ab" };
  await expect(provider.destroy(foreign, signal)).rejects.toMatchObject(elsewhere);
  await expect(unwrapped(provider, foreign)).rejects.toMatchObject(elsewhere);
  const abroad = await open({ AWS_REGION: "us-east-2" });
  await expect(abroad.destroy(epoch, signal)).rejects.toMatchObject(elsewhere);
  await expect(unwrapped(abroad, epoch)).rejects.toMatchObject(elsewhere);
});

describe("eventual consistency", () => {
  const notFound = () => kmsFailure("NotFoundException");

  test("a new key that is not yet found is waited for", async () => {
    const waiting = failOnce(["CreateAlias", "Encrypt", "Decrypt", "DescribeKey", "ScheduleKeyDeletion"], notFound);
    const made = await newEpoch(provider);
    expect(await unwrapped(provider, made)).toEqual(made.secret);
    expect(await provider.destroy(made, signal)).toBeInstanceOf(Date);
    expect(waiting.size).toBe(0);
  });

  test("a key that is not found, but still has its alias, does not pass for destroyed", async () => {
    const patience = new AbortController();
    kms.intercept((request, pass) => {
      if (actionOf(request) !== "DescribeKey") return pass();
      if (kms.requests.length > 1) patience.abort();
      return notFound();
    });
    await expect(provider.destroy(epoch, patience.signal)).rejects.toMatchObject(UNAVAILABLE);
  });

  test("an answer may be lost after its request took effect", async () => {
    const waiting = failOnce(["CreateAlias", "ScheduleKeyDeletion"], (pass) => pass().then(() => "reset"));
    expect(await provider.destroy(await newEpoch(provider), signal)).toBeInstanceOf(Date);
    expect(waiting.size).toBe(0);
  });
});

describe("trouble", () => {
  const denied = () => kmsFailure("AccessDeniedException", "User: ann is not authorized to perform this");

  test.each([
    ["down", () => "reset", saying(UNAVAILABLE, /cannot be reached/)],
    ["throttling", () => kmsFailure("ThrottlingException"), saying(UNAVAILABLE, /throttling/)],
    ["failing", () => kmsFailure("KMSInternalException", "", 500), saying(UNAVAILABLE, /500/)],
    ["behind a broken proxy", () => ({ status: 502, body: "<h1>Bad gateway</h1>" }), UNAVAILABLE],
    ["denying", denied, saying(REFUSED, /ann is not authorized/)],
  ])("a KMS that is %s gives a clear error, and loses nothing", async (_, answer, failure) => {
    kms.intercept(answer);
    await expectEveryCall(provider, epoch, failure);
    kms.intercept();
    expect(await unwrapped(provider, epoch)).toEqual(epoch.secret);
  });

  test("brief throttling is ridden out", async () => {
    failOnce(["Decrypt"], () => kmsFailure("ThrottlingException"));
    expect(await unwrapped(provider, epoch)).toEqual(epoch.secret);
  });

  test("a slow KMS is left when the signal aborts", async () => {
    const patience = new AbortController();
    kms.intercept(() => {
      if (kms.requests.length === 4) patience.abort();
      return "hang";
    });
    await expectEveryCall(provider, epoch, saying(UNAVAILABLE, /in time/), () => patience.signal);
  });

  test("a denial of Decrypt is a refusal while the key lives", async () => {
    kms.intercept((request, pass) => (actionOf(request) === "Decrypt" ? denied() : pass()));
    await expect(unwrapped(provider, epoch)).rejects.toMatchObject(REFUSED);
    await provider.destroy(epoch, signal);
    kms.passDays(8);
    expect(await unwrapped(provider, epoch)).toBeUndefined();
  });

  test("a key that could not be put to use is not left to be paid for", async () => {
    failOnce(["CreateAlias"], denied);
    await expect(newEpoch(provider)).rejects.toMatchObject(REFUSED);
    const { TargetKeyId } = JSON.parse(kms.requests.find((each) => actionOf(each) === "CreateAlias").body);
    expect(await stateOf(TargetKeyId)).toBe("PendingDeletion");
  });

  test("a session token that is echoed stays out of the error", async () => {
    kms.intercept(({ headers }) => kmsFailure("InvalidSignatureException", headers["x-amz-security-token"]));
    const errors = await expectEveryCall(provider, epoch, saying(REFUSED, /InvalidSignatureException/));
    expect(kms.requests[0].headers["x-amz-security-token"]).toBe(kms.env.AWS_SESSION_TOKEN);
    expect(inspect(errors)).not.toContain(kms.env.AWS_SESSION_TOKEN);
  });

  test("a missing region is named", async () => {
    await expectEveryCall(await open({ AWS_REGION: undefined }), epoch, saying(REFUSED, /Set AWS_REGION/));
  });

  test("plain http is refused unless the endpoint is plainly loopback", async () => {
    const env = { AWS_ENDPOINT_URL_KMS: `http://[::ffff:127.0.0.1]:${kms.port}` };
    await expectEveryCall(await open(env, "awskms:///alias/memseal"), epoch, { code: "insecure_endpoint" });
    expect(kms.requests).toEqual([]);
  });
});
