import { existsSync } from "node:fs";
import type { Command } from "commander";
import * as z from "zod";
import { writeDurably } from "../../../base/durable-file.js";
import { badInput, MemsealError } from "../../../base/error.js";
import { parse } from "../../../base/parse.js";
import { expandPath } from "../../../base/paths.js";
import { readStart } from "../../../base/small-file.js";
import { parseJson } from "../../../verify/core/encoding.js";
import type { Attribution } from "../../audit/attribution.js";
import type { Provenance } from "../../audit/provenance.js";
import { attest, generateSourceKey, statementInput } from "../../records/attestation.js";
import { addFlags } from "../flags.js";
import { addOperation } from "../operation-command.js";
import { count, oneLine, print, show, tell } from "../output.js";
import { outputFile } from "../session.js";

const KEY_FORMAT = "memseal-source-key/1";
const KEY_FILE_BYTES = 4096;
const keyFile = z.object({ format: z.literal(KEY_FORMAT), private_key: z.string() });
const anyKeyFile = z.object({ format: z.string().startsWith("memseal-source-key/") });

function describeProvenance({ tree, subjects, sources, versions, receipt, anchors }: Provenance): string {
  const places = anchors.map(({ network, day, blockTime }) => `${network}, ${blockTime ?? day}`);
  const facts = [
    subjects.length > 0 && `About: ${subjects.join(", ")}`,
    sources.length > 0 && `Sources: ${sources.join(", ")}`,
    ...versions.map(({ id, status, text }) => `Other version: ${id}  [${status}]  ${text}`),
    `Receipt: entry ${receipt.seq}, ${receipt.day}`,
    `Anchored: ${places.join("; ") || "not yet"}`,
  ];
  return [tree, "", ...facts.filter((fact) => fact !== false).map(oneLine)].join("\n");
}

function describeAttribution({ ok, records, attested, problems }: Attribution): string {
  if (ok)
    return `Checked ${count(records, "record")}, ${attested} attested. Each has the source and lineage that its receipt fixed.`;
  const named = problems.map(({ id = "the log", code, message }) => `  ${id}  ${code}: ${message}`);
  return [`FAILED: ${count(problems.length, "problem")}.`, ...named].join("\n");
}

export function addProvenanceCommands(program: Command): void {
  addOperation(program, "provenance", { args: ["id"], describe: describeProvenance });
  addOperation(program, "check_attribution", { describe: describeAttribution, failed: ({ ok }) => !ok });

  program
    .command("source-key")
    .description("Make a key for a source to attest with, and print its public half. It needs no store")
    .requiredOption("--out <file>", "the new key file")
    .action(async ({ out }, command: Command) => {
      const path = outputFile(command, out);
      if (existsSync(path)) throw new MemsealError("output_exists", `${out} exists. Choose another file.`);
      const { publicKey, privateKey } = await generateSourceKey();
      const file = { format: KEY_FORMAT, public_key: publicKey, private_key: privateKey };
      writeDurably(path, `${JSON.stringify(file, null, 2)}\n`, { replace: false });
      show(command, { publicKey }, () => publicKey);
      tell(`Keep ${path} secret. Give the public key to those who will check what you attest.`);
    });

  const command = program
    .command("attest")
    .description("Sign what a source says, for `remember --attestation`. It needs no store")
    .argument("<text>", statementInput.shape.text.description)
    .requiredOption("--key-file <file>", "the file that `source-key` wrote")
    .option("--with-record", "print the whole record, as a line for `import`");
  addFlags(command, statementInput, ["text"]).action(async (text: string, { keyFile: file, withRecord, ...fields }) => {
    const statement = parse(statementInput, { text, ...fields });
    const json = parseJson(readStart(expandPath(file), KEY_FILE_BYTES));
    if ((anyKeyFile.safeParse(json).data?.format ?? KEY_FORMAT) !== KEY_FORMAT) {
      throw new MemsealError("format_too_new", `${file} was written by a newer memseal. Upgrade to read it.`);
    }
    const key = keyFile.safeParse(json).data;
    if (!key) throw badInput(`${file} is not a key file that \`memseal source-key\` wrote.`, "source_key_malformed");
    const attestation = await attest(key.private_key, statement);
    print(JSON.stringify(withRecord ? { ...statement, attestation } : attestation));
  });
}
