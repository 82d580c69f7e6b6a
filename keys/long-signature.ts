// Ed25519 for a message that is too long to hold, which `node:crypto` takes only whole. noble signs a placeholder, and
// the SHA-512 that it is given reads the message's pieces in place of that.
import { createHash, hash, randomBytes } from "node:crypto";
import { hashes, sign } from "@noble/ed25519";

/** The very signature that `node:crypto` gives for the pieces joined. `message` is called twice. */
export function signInPieces(seed: Uint8Array, message: () => Iterable<Uint8Array>): Buffer {
  const placeholder = randomBytes(32);
  const readings: string[] = [];
  function hashWithMessage(input: Uint8Array) {
    if (!placeholder.equals(input.subarray(-placeholder.length))) return hash("sha512", input, "buffer");
    const [whole, reading] = [
      createHash("sha512").update(input.subarray(0, -placeholder.length)),
      createHash("sha256"),
    ];
    for (const piece of message()) {
      whole.update(piece);
      reading.update(piece);
    }
    readings.push(reading.digest("hex"));
    return whole.digest();
  }

  const usual = hashes.sha512;
  hashes.sha512 = hashWithMessage;
  try {
    const signature = sign(placeholder, seed);
    // The first reading makes the nonce. Two signatures with one nonce and different messages would give the key away.
    if (readings.length === 2 && readings[0] === readings[1]) return Buffer.from(signature);
    throw new Error("The message changed while it was being signed.");
  } finally {
    hashes.sha512 = usual;
  }
}
