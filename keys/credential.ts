// An anchoring credential: a store's signing keys, and nothing that opens or seals.
import * as z from "zod";
import { attempt } from "../base/attempt.js";
import { writeDurably } from "../base/durable-file.js";
import { badInput, MemsealError } from "../base/error.js";
import { readStart } from "../base/small-file.js";
import { savedText } from "../base/text.js";
import { KEY_BYTES } from "./seal.js";
import { type SigningSeeds, verifierKeyOf } from "./verifier-key.js";

const [KIND, FORMAT] = ["memseal-credential/", "memseal-credential/1"];
const MAX_CREDENTIAL_BYTES = 4096;

const seed = z
  .base64()
  .transform((text) => Buffer.from(text, "base64"))
  .refine(({ length }) => length === KEY_BYTES);
const schema = z.strictObject({
  format: z.literal(FORMAT),
  verifier_key: z.string(),
  log_seed: seed,
  anchor_seed: seed,
});

/** It never overwrites. */
export function writeCredential(path: string, { logSeed, anchorSeed }: SigningSeeds): void {
  const [log_seed, anchor_seed] = [logSeed, anchorSeed].map((bytes) => Buffer.from(bytes).toString("base64"));
  const file = { format: FORMAT, verifier_key: verifierKeyOf({ logSeed, anchorSeed }), log_seed, anchor_seed };
  writeDurably(path, `${JSON.stringify(file, null, 2)}\n`, { replace: false });
}

/** No error quotes the file, or `path` unless that names one: a slip may have put the secret there. */
export function readCredential(path: string): SigningSeeds {
  const bytes = attempt(() => readStart(path, MAX_CREDENTIAL_BYTES + 1));
  if (!bytes) throw badInput((option) => `The file of ${option("credential")} cannot be read.`, "bad_path");
  const json = bytes.length > MAX_CREDENTIAL_BYTES ? undefined : attempt(() => JSON.parse(savedText(bytes) ?? ""));
  if (typeof json?.format !== "string" || !json.format.startsWith(KIND)) {
    throw badInput(
      `${path} is not an anchoring credential. \`memseal l3 credential --out FILE\` makes one.`,
      "not_a_credential",
    );
  }
  if (json.format !== FORMAT) {
    throw new MemsealError("format_too_new", `${path} was written by a newer memseal. Upgrade to use it.`);
  }
  const { data } = schema.safeParse(json);
  const seeds = data && { logSeed: data.log_seed, anchorSeed: data.anchor_seed };
  if (seeds && verifierKeyOf(seeds) === data.verifier_key) return seeds;
  throw badInput(`The anchoring credential ${path} is damaged. Make another.`, "not_a_credential");
}
