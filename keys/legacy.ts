// Legacy shares split an X25519 private key that is never stored. Each master key is sealed to its public key.
import { hash, randomBytes } from "node:crypto";
import { combine, split } from "shamir-secret-sharing";
import { badInput, MemsealError } from "../base/error.js";
import { type Keyring, type LegacySet, type StoredKeyring, unlockAsHeir } from "./keyring.js";
import { withEpochs } from "./providers/given-provider.js";
import { recipientOf } from "./recipient.js";
import { KEY_BYTES } from "./seal.js";
import type { Secret } from "./secret.js";
import { encodeShare, parseShare, SET_BYTES, type Share } from "./share.js";

export const MAX_SHARES = 255;

/** A share's text, or its text with the name that errors should call it by. */
export type GivenShare = string | { name: string; text: string };

const digest = (label: string, bytes: Uint8Array) => hash("sha256", Buffer.concat([Buffer.from(label), bytes]));
export const setIdOf = ({ recipient }: Pick<LegacySet, "recipient">) =>
  digest("memseal-legacy-set/1\n", Buffer.from(recipient, "base64")).slice(0, 2 * SET_BYTES);
const fingerprintOf = (share: Share) => digest("memseal-share/1\n", Buffer.from(encodeShare(share))).slice(0, 32);

export async function newLegacySet(count: number, threshold: number): Promise<{ legacy: LegacySet; shares: string[] }> {
  const identity = new Uint8Array(randomBytes(KEY_BYTES));
  const recipient = recipientOf(identity).toString("base64");
  const set = setIdOf({ recipient });
  const points = await split(identity, count, threshold);
  identity.fill(0);
  const shares = points.map((point, index) => ({ set, threshold, number: index + 1, point }));
  const made = { legacy: { recipient, threshold, shares: shares.map(fingerprintOf) }, shares: shares.map(encodeShare) };
  // Nobody may find out that the shares do not work on the day that they are needed.
  await identityFrom(made.shares.slice(-threshold), made);
  return made;
}

/** Ends the keyring's set, if it has one. Only a new master key shuts its shares out, so call it in a rotation. */
export const withoutLegacy = ({ legacy, revoked = [], ...keyring }: Keyring): Keyring => ({
  ...keyring,
  revoked: legacy ? [...revoked, setIdOf(legacy)] : revoked,
});

type KnownSets = Pick<Keyring, "legacy" | "revoked">;

function checkMember(share: Share, name: string, { legacy, revoked }: KnownSets): void {
  if (revoked?.includes(share.set)) {
    throw new MemsealError("share_revoked", `${name} belongs to set ${share.set}, which was revoked.`);
  }
  if (!legacy) {
    throw new MemsealError(
      "no_legacy_set",
      `${name} belongs to set ${share.set}, and this keyring has no set of shares. A backup made before the split has none.`,
    );
  }
  if (share.set !== setIdOf(legacy)) {
    const message = `${name} belongs to another set (${share.set}), and this keyring's is ${setIdOf(legacy)}.`;
    throw new MemsealError("share_of_another_set", message);
  }
  // The arithmetic would turn a wrong share into a wrong key, and could not say which share it was.
  if (legacy.shares[share.number - 1] !== fingerprintOf(share)) {
    throw new MemsealError("share_altered", `${name} has been altered: it is none of the shares of set ${share.set}.`);
  }
}

async function identityFrom(given: GivenShare[], known: KnownSets): Promise<Uint8Array> {
  const members = new Map<number, { name: string; point: Uint8Array }>();
  for (const [index, item] of given.entries()) {
    const { name, text } = typeof item === "string" ? { name: `The share at position ${index + 1}`, text: item } : item;
    const share = parseShare(text, name);
    checkMember(share, name, known);
    const twin = members.get(share.number);
    if (twin) throw badInput(`${name} repeats share ${share.number}, already given (${twin.name}).`, "share_repeated");
    members.set(share.number, { name, point: share.point });
  }
  const needed = known.legacy?.threshold ?? 2;
  if (members.size < needed) {
    throw new MemsealError("too_few_shares", `Too few shares: ${members.size} given, and this set needs ${needed}.`);
  }
  const identity = await combine([...members.values()].map(({ point }) => point));
  if (recipientOf(identity).toString("base64") !== known.legacy?.recipient) {
    throw new MemsealError("keyring_damaged", "The shares do not give the key that the keyring names.");
  }
  return identity;
}

/** The result has no lock: give it one before it is written. */
export async function unlockWithShares(
  stored: StoredKeyring,
  shares: GivenShare[],
  provider?: Secret,
): Promise<Keyring> {
  const identity = await identityFrom(shares, stored);
  return withEpochs(() => unlockAsHeir(stored, identity, provider));
}
