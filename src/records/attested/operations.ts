import type * as z from "zod";
import { operation } from "../../operations/declare.js";
import {
  addKey,
  keyInput,
  listInput,
  listKeys,
  retractCompromised,
  retractInput,
  revokeInput,
  revokeKey,
} from "./source-keys.js";

export const sourceKeyOperations = {
  /** Logs a source's key. From then on each write under that name needs an attestation by one of its keys. */
  add: operation({
    name: "add_source_key",
    summary: "Add a key that a source attests with, so that its writes must be signed",
    access: "owner",
    input: keyInput,
    parameters: (
      source: string,
      publicKey: string,
      options: Omit<z.input<typeof keyInput>, "source" | "publicKey"> = {},
    ) => ({
      ...options,
      source,
      publicKey,
    }),
    write: addKey,
  }),

  /** Refuses a key from now on, for good. Call it again to move `compromisedSince` earlier. */
  revoke: operation({
    name: "revoke_source_key",
    summary: "Refuse a source's key from now on, for good",
    access: "owner",
    input: revokeInput,
    parameters: (
      source: string,
      publicKey: string,
      options: Omit<z.input<typeof revokeInput>, "source" | "publicKey"> = {},
    ) => ({
      ...options,
      source,
      publicKey,
    }),
    write: revokeKey,
  }),

  /** Invalidates what a key attested while it was compromised, and all that derives from that. Nothing is erased. */
  retract: operation({
    name: "retract_source_key",
    summary: "Invalidate what a key attested while it was compromised, and all that derives from that",
    access: "owner",
    input: retractInput,
    parameters: (
      source: string,
      publicKey: string,
      options: Omit<z.input<typeof retractInput>, "source" | "publicKey"> = {},
    ) => ({
      ...options,
      source,
      publicKey,
    }),
    write: retractCompromised,
  }),

  /** The keys in the log, revoked ones too. What `openMemory` pins is not among them. */
  list: operation({
    name: "source_keys",
    summary: "List the sources' keys, revoked ones too",
    access: "owner",
    input: listInput,
    parameters: (
      which?: string | z.input<typeof listInput>,
      options: Omit<z.input<typeof listInput>, "source"> = {},
    ) => (typeof which === "object" ? { ...options, ...which } : { ...options, source: which }),
    read: listKeys,
  }),
};
