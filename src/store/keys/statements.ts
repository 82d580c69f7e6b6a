// The statements by which a log names its successor: docs/formats.md, "Succession". Pure.
import { hash } from "node:crypto";
import { hashKey } from "../../../keys/seal.js";
import type { Signer } from "../../../keys/signer.js";
import type { TreeHead } from "../../ledger/checkpoint.js";

const FORMAT = "memseal-succession/1";
/** More would not fit in a transaction. */
export const MOST_ANCHORED = 3;

const labelled = (label: string, publicKey: Uint8Array) =>
  hash("sha256", Buffer.concat([Buffer.from(`${label}\n`), publicKey]), "buffer");

/** The body keys of the events that commit to a successor key, and that mark it as replaced. */
export const commitmentKey = (publicKey: Uint8Array) => labelled("memseal-successor/1", publicKey);
export const replacementKey = (publicKey: Uint8Array) => labelled("memseal-successor-replaced/1", publicKey);

const signed = (text: string, field: string, key: Signer) =>
  `${text};${field}=${key.sign(Buffer.from(text)).toString("base64")}`;

/** Adds the successor key's signature to what the log key has signed. */
export const endorsed = (statement: string, successor: Signer) =>
  signed(`${statement};by=${successor.publicKey.toString("hex")}`, "endorsed", successor);

export interface Handover {
  /** The two verifier keys. */
  old: string;
  next: string;
  lastGood: TreeHead;
  /** The owner's newest anchors before that, by which a verifier tells them from a thief's. */
  anchored: TreeHead[];
}

const headText = ({ size, root }: TreeHead) => `${size}:${root}`;

export function successionStatement({ old, next, lastGood, anchored }: Handover, logKey: Signer): string {
  const earlier = anchored.length > 0 ? `;anchored=${anchored.map(headText).join(",")}` : "";
  return signed(`${FORMAT};old=${old};new=${next};log=${headText(lastGood)}${earlier}`, "sig", logKey);
}

export const replacementStatement = (old: string, next: Uint8Array, logKey: Signer) =>
  signed(`${FORMAT};old=${old};next=${hashKey(commitmentKey(next))}`, "sig", logKey);

/** For a statement that this store made or inherited. */
export function fieldOf(statement: string, name: "old" | "new" | "log" | "by"): string | undefined {
  const field = statement.split(";").find((part) => part.startsWith(`${name}=`));
  return field?.slice(name.length + 1);
}
