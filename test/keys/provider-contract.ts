// What every key provider must do.
import { randomBytes } from "node:crypto";
import { expect, test } from "vitest";

export const { signal } = new AbortController();
export const UNAVAILABLE = { code: "key_provider_unavailable", kind: "unchecked" };
export const REFUSED = { code: "key_provider_refused", kind: "refused" };

export const newPrefix = () => `${randomBytes(8).toString("hex")}-`;
export const newId = (prefix = newPrefix()) => prefix + randomBytes(8).toString("hex");

/** It serves as an `EpochKey`. */
export async function newEpoch(provider, id = newId()) {
  const secret = randomBytes(32);
  return { id, secret, ...(await provider.create(id, secret, signal)) };
}

export async function unwrapped(provider, epoch) {
  const secret = await provider.unwrap(epoch, epoch.wrapped, signal);
  return secret && Buffer.from(secret);
}

export async function failureOf(promise) {
  await expect(promise).rejects.toThrow();
  return promise.catch((error) => error);
}

/** `open` makes a new provider object over the same keys, as another process would. `wait` lets a deletion fall due. */
export function testContract(open, wait = () => {}) {
  async function destroy(provider, key) {
    await provider.destroy(key, signal);
    wait();
    expect(await provider.destroy(key, signal)).toBeUndefined();
  }

  test("another process unwraps what was wrapped, and only under its own key", async () => {
    const provider = await open();
    const [first, second] = [await newEpoch(provider), await newEpoch(provider)];
    expect(Buffer.from(first.wrapped).includes(first.secret)).toBe(false);
    expect(await unwrapped(await open(), first)).toEqual(first.secret);
    expect(await unwrapped(await open(), { ...second, ref: undefined })).toEqual(second.secret);
    await expect(unwrapped(provider, { ...second, wrapped: first.wrapped })).rejects.toMatchObject(REFUSED);
  });

  test("a damaged wrapping is refused, and does not pass for a destroyed key", async () => {
    const provider = await open();
    const epoch = await newEpoch(provider);
    const wrapped = Buffer.from(epoch.wrapped);
    wrapped[wrapped.length - 10] ^= 1;
    await expect(unwrapped(provider, { ...epoch, wrapped })).rejects.toMatchObject(REFUSED);
  });

  test("it lists one store's ids", async () => {
    const provider = await open();
    const prefix = newPrefix();
    const ids = Array.from({ length: 7 }, () => newId(prefix));
    for (const id of [newId(), ...ids]) await newEpoch(provider, id);
    expect(await provider.list(prefix, signal)).toEqual({ ids: ids.sort(), now: expect.any(Date) });
    expect((await provider.list(newPrefix(), signal)).ids).toEqual([]);
  });

  test.each([
    ["its ref", ({ id, ref }) => ({ id, ref })],
    ["its id alone", ({ id }) => ({ id })],
  ])("a key that is destroyed by %s is gone, and no other", async (_, keyOf) => {
    const provider = await open();
    const prefix = newPrefix();
    const [doomed, spared] = [await newEpoch(provider, newId(prefix)), await newEpoch(provider, newId(prefix))];
    await destroy(provider, keyOf(doomed));
    expect(await unwrapped(provider, doomed)).toBeUndefined();
    expect(await (await open()).destroy(doomed, signal)).toBeUndefined();
    expect((await provider.list(prefix, signal)).ids).toEqual([spared.id]);
    expect(await unwrapped(provider, spared)).toEqual(spared.secret);
  });

  test("a key that was never made does not exist", async () => {
    const provider = await open();
    const { wrapped } = await newEpoch(provider);
    expect(await unwrapped(provider, { id: newId(), wrapped })).toBeUndefined();
    expect(await provider.destroy({ id: newId() }, signal)).toBeUndefined();
  });

  test("an id of another form names nothing", async () => {
    const provider = await open();
    const epoch = await newEpoch(provider);
    for (const id of ["", "mark", `x/../${epoch.id}`, `${epoch.id}\n`]) {
      const invalid = { code: "invalid_input" };
      await expect(newEpoch(provider, id)).rejects.toMatchObject(invalid);
      await expect(unwrapped(provider, { ...epoch, id })).rejects.toMatchObject(invalid);
      await expect(provider.destroy({ ...epoch, id }, signal)).rejects.toMatchObject(invalid);
    }
    expect(await unwrapped(provider, epoch)).toEqual(epoch.secret);
  });

  test("a call that was broken off fails, and destroys nothing", async () => {
    const provider = await open();
    const epoch = await newEpoch(provider);
    await expectEveryCall(provider, epoch, UNAVAILABLE, () => AbortSignal.abort());
    expect(await unwrapped(provider, epoch)).toEqual(epoch.secret);
  });
}

/** Each of the four methods fails like this. */
export async function expectEveryCall(provider, epoch, failure, newSignal = () => signal) {
  const calls = [
    provider.create(newId(), epoch.secret, newSignal()),
    provider.unwrap(epoch, epoch.wrapped, newSignal()),
    provider.list("", newSignal()),
    provider.destroy(epoch, newSignal()),
  ];
  const errors = await Promise.all(calls.map(failureOf));
  for (const error of errors) expect({ ...error, message: error.message }).toMatchObject(failure);
  return errors;
}

export const saying = (failure, words) => ({ ...failure, message: expect.stringMatching(words) });
