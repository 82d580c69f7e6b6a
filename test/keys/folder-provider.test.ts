import {
  chownSync,
  linkSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { beforeEach, describe, expect, test } from "vitest";
import { providerNamed } from "../../keys/providers/named.js";
import { tempDir } from "../support/files.js";
import { whileReadOnly } from "../support/read-only.js";
import {
  failureOf,
  newEpoch,
  newId,
  REFUSED,
  saying,
  signal,
  testContract,
  UNAVAILABLE,
  unwrapped,
} from "./provider-contract.js";

let dir;
let folder;
beforeEach(() => {
  dir = tempDir();
  folder = join(dir, "disk", "keys");
});
const open = () => providerNamed(`file:${folder}`);
const fileOf = ({ id }) => join(folder, `${id}.key`);
const isPosix = process.platform !== "win32";

describe("the contract", () => testContract(open));

test.runIf(isPosix)("a key is a private file of 32 bytes, and is never replaced", async () => {
  const provider = await open();
  const epoch = await newEpoch(provider);
  expect([statSync(folder).mode & 0o777, statSync(fileOf(epoch)).mode & 0o777]).toEqual([0o700, 0o600]);
  expect(readFileSync(fileOf(epoch))).toHaveLength(32);
  await expect(newEpoch(provider, epoch.id)).rejects.toMatchObject(REFUSED);
  expect(await unwrapped(provider, epoch)).toEqual(epoch.secret);
});

test("a wrapping is bound to its id", async () => {
  const provider = await open();
  const epoch = await newEpoch(provider);
  const renamed = { ...epoch, id: newId() };
  renameSync(fileOf(epoch), fileOf(renamed));
  await expect(unwrapped(provider, renamed)).rejects.toMatchObject(REFUSED);
});

test("a disk that is not mounted does not pass for destroyed, even once keys are made in its place", async () => {
  const provider = await open();
  const epoch = await newEpoch(provider);
  const unmounted = saying(UNAVAILABLE, /Is its disk mounted/);
  async function expectNoAnswer() {
    await expect(unwrapped(provider, epoch)).rejects.toMatchObject(unmounted);
    await expect(provider.destroy(epoch, signal)).rejects.toMatchObject(unmounted);
  }
  renameSync(folder, join(dir, "away"));
  for (const leaveBehind of [() => {}, () => mkdirSync(folder)]) {
    leaveBehind();
    await expectNoAnswer();
    await expect(provider.list("", signal)).rejects.toMatchObject(unmounted);
    await expect(provider.destroy({ id: epoch.id }, signal)).rejects.toMatchObject(unmounted);
  }
  await newEpoch(provider);
  await expectNoAnswer();

  const moved = await providerNamed(`file:${join(dir, "away")}`);
  expect(await unwrapped(moved, epoch)).toEqual(epoch.secret);
  await moved.destroy(epoch, signal);
  expect(await unwrapped(moved, epoch)).toBeUndefined();
});

test("destroying overwrites and removes the key and what a crash left of it", async () => {
  const provider = await open();
  const epoch = await newEpoch(provider);
  const leftover = `${fileOf(epoch)}.0123456789ab.tmp`;
  writeFileSync(leftover, readFileSync(fileOf(epoch)));
  const links = [fileOf(epoch), leftover].map((file, index) => {
    linkSync(file, join(dir, `link-${index}`));
    return join(dir, `link-${index}`);
  });
  expect((await provider.list("", signal)).ids).toEqual([epoch.id]);
  await provider.destroy(epoch, signal);
  expect(readdirSync(folder)).toEqual([epoch.ref]);
  for (const link of links) expect(readFileSync(link)).toEqual(Buffer.alloc(32));
});

test("a key that a crash left overwritten is being destroyed, and one that is cut short is damaged", async () => {
  const provider = await open();
  const epoch = await newEpoch(provider);
  writeFileSync(fileOf(epoch), Buffer.alloc(0));
  await expect(unwrapped(provider, epoch)).rejects.toMatchObject(saying(REFUSED, /damaged/));
  writeFileSync(fileOf(epoch), Buffer.alloc(32));
  expect(await unwrapped(provider, epoch)).toBeUndefined();
  expect((await provider.list("", signal)).ids).toEqual([epoch.id]);
});

test.runIf(isPosix)(
  "a key behind a symbolic link is not said to be destroyed, and its target is left alone",
  async () => {
    const provider = await open();
    const epoch = await newEpoch(provider);
    renameSync(fileOf(epoch), join(dir, "elsewhere"));
    symlinkSync(join(dir, "elsewhere"), fileOf(epoch));
    await expect(provider.destroy(epoch, signal)).rejects.toMatchObject(REFUSED);
    expect(await unwrapped(provider, epoch)).toEqual(epoch.secret);
  },
);

test.runIf(isPosix)("a read-only folder unwraps, and refuses to make or destroy", async () => {
  folder = dir;
  const provider = await open();
  const epoch = await newEpoch(provider);
  await whileReadOnly(folder, async () => {
    await expect(newEpoch(provider)).rejects.toMatchObject(REFUSED);
    await expect(provider.destroy(epoch, signal)).rejects.toMatchObject(REFUSED);
    expect(await unwrapped(provider, epoch)).toEqual(epoch.secret);
  });
});

test.runIf(process.geteuid?.() === 0)("root's new key belongs to the folder's owner", async () => {
  mkdirSync(folder, { recursive: true, mode: 0o755 });
  chownSync(folder, 1234, 5678);
  const { uid, gid, mode } = statSync(fileOf(await newEpoch(await open())));
  expect([uid, gid, mode & 0o777]).toEqual([1234, 5678, 0o600]);
});

test("a path may be relative, start with ~, or be a file URL", async () => {
  const folderOf = async (uri) => (await providerNamed(uri)).folder;
  expect(await folderOf("file:keys")).toBe(resolve("keys"));
  expect(await folderOf("file:~/keys")).toBe(join(homedir(), "keys"));
  expect(await folderOf("file:D:\\keys")).toBe(resolve("D:\\keys"));
  const odd = join(dir, "50% #1 ü");
  expect(await folderOf(`file:${odd}`)).toBe(odd);
  expect(await folderOf(pathToFileURL(odd).href)).toBe(odd);
});

test.each([
  "",
  "/var/keys",
  "file:",
  "file://",
  "file:///keys#1",
  "gcpkms://projects/hunter2",
  "hashivault://",
  "hashivault://me:hunter2@name",
  "hashivault://name/../other",
  "awskms:///alias/",
  "awskms:///alias/aws/s3",
  "awskms:///1234abcd-12ab-34cd-56ef-1234567890ab",
  "awskms://me:hunter2@127.0.0.1/alias/name",
  "awskms://127.0.0.1:port/alias/name",
])("%j names no provider", async (uri) => {
  const { code, message } = await failureOf(providerNamed(uri));
  expect([code, message]).toEqual([
    "bad_key_provider",
    "A key provider is file:PATH, hashivault://NAME or awskms:///alias/NAME.",
  ]);
});
