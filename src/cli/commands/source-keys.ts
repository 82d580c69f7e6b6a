import { existsSync } from "node:fs";
import type { Command } from "commander";
import * as z from "zod";
import { writeDurably } from "../../../base/durable-file.js";
import { badInput, MemsealError } from "../../../base/error.js";
import { parse } from "../../../base/parse.js";
import { expandPath } from "../../../base/paths.js";
import { parseJson } from "../../../verify/core/encoding.js";
import { sourceKeyIn } from "../../../verify/documents/attestation.js";
import { attest, generateSourceKey, statementInput } from "../../records/attestation.js";
import type { ListedKey, Revocation } from "../../records/attested/source-keys.js";
import { addFlags } from "../flags.js";
import { addOperations } from "../operation-command.js";
import { count, lines, listOf, oneLine, print, show, tell } from "../output.js";
import { readSecretFile } from "../passphrase.js";
import { outputFile } from "../session.js";

const KEY_FORMAT = "memseal-source-key/1";
const keyFile = z.object({ format: z.literal(KEY_FORMAT), private_key: z.string() });
const anyKeyFile = z.object({ format: z.string().startsWith("memseal-source-key/") });

const notAKeyFile = (file: string) =>
  badInput(`${file} is not a key file that \`memseal source-key\` wrote.`, "source_key_malformed");

/** A public key that may be given as the name of a file that holds it. */
export function publicKeyFrom(given: string): string {
  if (sourceKeyIn(given) || !existsSync(expandPath(given))) return given;
  const key = sourceKeyIn(readSecretFile(given, given));
  if (!key) throw notAKeyFile(given);
  return key;
}

function privateKeyIn(file: string): string {
  const json = parseJson(readSecretFile(file, file));
  if ((anyKeyFile.safeParse(json).data?.format ?? KEY_FORMAT) !== KEY_FORMAT) {
    throw new MemsealError("format_too_new", `${file} was written by a newer memseal. Upgrade to read it.`);
  }
  const key = keyFile.safeParse(json).data;
  if (!key) throw notAKeyFile(file);
  return key.private_key;
}

function keyLine({ source, publicKey, scope, status, addedAt, revokedAt, compromisedSince }: ListedKey): string {
  const facts = [
    addedAt && `added ${addedAt}`,
    revokedAt && `REVOKED ${revokedAt}`,
    compromisedSince && `compromised since ${compromisedSince}`,
    status === "in_doubt" && "IN DOUBT: add it again, or revoke it",
  ];
  return oneLine(`${publicKey}  ${source} [${scope ?? "every scope"}]  ${facts.filter(Boolean).join(", ")}`);
}

const describeRevocation = (revocation: Revocation) =>
  lines(
    keyLine(revocation),
    revocation.compromised.length > 0 &&
      `No longer attested: ${count(revocation.compromised.length, "record")}. \`memseal source-key retract\` takes them out of use.`,
  );

async function makeKey({ out }: { out?: string }, command: Command): Promise<void> {
  if (out === undefined) throw badInput("Give --out FILE to make a key, or one of add, revoke, retract and list.");
  const path = outputFile(command, out);
  if (existsSync(path)) throw new MemsealError("output_exists", `${out} exists. Choose another file.`);
  const { publicKey, privateKey } = await generateSourceKey();
  const file = { format: KEY_FORMAT, public_key: publicKey, private_key: privateKey };
  writeDurably(path, `${JSON.stringify(file, null, 2)}\n`, { replace: false });
  show(command, { publicKey }, () => publicKey);
  tell(`Keep ${path} secret. Give the public key to those who will check what you attest.`);
}

export function addSourceKeyCommands(program: Command): void {
  const sourceKey = program
    .command("source-key")
    .description("Make a key for a source to attest with, which needs no store; or add, revoke and list sources' keys")
    .option("--out <file>", "the new key file")
    .action(makeKey);
  const ofKey = { args: ["source" as const, "publicKey" as const], read: { publicKey: publicKeyFrom } };
  addOperations(sourceKey, {
    add_source_key: { ...ofKey, name: "add", creates: true, describe: keyLine },
    revoke_source_key: { ...ofKey, name: "revoke", describe: describeRevocation },
    retract_source_key: {
      ...ofKey,
      name: "retract",
      describe: ({ invalidated, dryRun }) =>
        lines(
          `${dryRun ? "Would invalidate" : "Invalidated"} ${count(invalidated.length, "record")}.`,
          invalidated.join("\n"),
        ),
    },
    source_keys: { name: "list", args: ["source"], describe: listOf(keyLine, "No source keys.") },
  });

  const command = program
    .command("attest")
    .description("Sign what a source says, for `remember --attestation`. It needs no store")
    .argument("<text>", statementInput.shape.text.description)
    .requiredOption("--key-file <file>", "the file that `source-key` wrote")
    .option("--with-record", "print the whole record, as a line for `import`");
  addFlags(command, statementInput, ["text"]).action(async (text: string, { keyFile: file, withRecord, ...fields }) => {
    const statement = parse(statementInput, { text, ...fields });
    const attestation = await attest(privateKeyIn(file), statement);
    const { at: _at, store: _store, corrects: _corrects, ...record } = statement;
    print(JSON.stringify(withRecord ? { ...record, attestation } : attestation));
  });
}
