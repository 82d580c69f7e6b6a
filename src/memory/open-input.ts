// The names and sizes of `openMemory`'s options. What each means is checked where it is used.
import * as z from "zod";
import { MAX_SHORT_LENGTH, name, recordOf } from "../../base/fields.js";
import { gateOptions } from "../records/gate-options.js";
import { ADOPTIONS } from "../store/keys/keyring-owner.js";

const MAX_SOURCES = 10_000;
const MAX_KEYS_OF_A_SOURCE = 100;

const text = z.string().max(MAX_SHORT_LENGTH);
const textOrOther = text.or(z.custom((value) => typeof value !== "string"));
const hook = z.custom((value) => typeof value === "function", "must be a function").nullable();
const flag = z.boolean().nullable();

export const openInput = z
  .object({
    path: text,
    passphrase: textOrOther,
    keyProvider: textOrOther,
    keyring: text,
    adopt: z.enum(ADOPTIONS),
    pin: textOrOther,
    embedder: textOrOther,
    reranker: textOrOther,
    gate: gateOptions.nullable(),
    revertAuthority: z.object({ secret: textOrOther, publicKey: text }).partial().nullable(),
    sourceKeys: recordOf(name, z.array(text).max(MAX_KEYS_OF_A_SOURCE), MAX_SOURCES),
    create: flag,
    allowClockBehind: flag,
    holdCoUsed: flag,
    echoGuard: flag,
    keepSecrets: flag,
    strictProvenance: flag,
    strict: flag,
    clock: hook,
    onDamage: hook.unwrap(),
    onNotice: hook,
    onProgress: hook,
    classify: hook,
    extractor: hook,
    incompatible: hook,
    rewrite: hook,
    summarise: hook,
  })
  .partial();
