import { accessSync, constants, existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import type { Command } from "commander";
import { makeFolder } from "../../../base/durable-file.js";
import { badInput, MemsealError } from "../../../base/error.js";
import { withoutUndefined } from "../../../base/json.js";
import { parse } from "../../../base/parse.js";
import { expandPath } from "../../../base/paths.js";
import { shellWord } from "../../../base/wording.js";
import type { Certificate, DecisionProof, Disclosure } from "../../../verify/documents/formats.js";
import { keyCopyWords, stepWords } from "../../../verify/documents/owners-word.js";
import { spooledCertificate } from "../../audit/operations.js";
import { decisionProofInput } from "../../audit/prove-decision.js";
import { type Sample, sampleInput } from "../../audit/sample.js";
import { entranceOf, type Memory } from "../../memory/memory.js";
import { addFlags } from "../flags.js";
import { count, lines, oneLine, print, tell, wantsJson } from "../output.js";
import { outputFile, withMemory } from "../session.js";
import { makeOutputPrivate } from "../streams.js";
import { readCheckpoint } from "./log.js";
import { isCsv, printDocument, writeDocument, written } from "./report.js";

interface ProveFlags {
  requestId?: string;
  decision?: string;
  scope?: string;
  agent?: string;
  withOthers?: boolean;
  out?: string;
  recipient?: string;
  purpose?: string;
  sample?: number;
  seed?: string;
  checkpoint?: string;
}

type Proof = Disclosure | Certificate | DecisionProof;

const isUnanchored = (proof: Proof) => proof.asserted.anchors.length === 0;

function describeDecisionProof({ proven: { used, reply } }: DecisionProof): string {
  const disclosed = used.filter(({ body }) => body).length;
  const withheld = used.filter(({ body, tombstone }) => !body && !tombstone).length;
  return lines(
    `This holds the decision${reply ? ", its reply" : ""} and the text and keys of ${count(disclosed, "record")}. Forgetting cannot call them back.`,
    withheld > 0 &&
      `It has only the receipts of ${count(withheld, "record")}. --with-others discloses other people's too.`,
  );
}

function describeProof(proof: Proof, { recipient, purpose }: ProveFlags): string {
  const unanchored = isUnanchored(proof) && "No anchor covers it yet. Run `memseal l3` first to have one.";
  if (proof.format === "memseal-decision/2") return lines(describeDecisionProof(proof), unanchored);
  if (proof.format === "memseal-certificate/2") {
    return lines(
      proof.requests.length > 0
        ? `This certifies the erasure of ${count(proof.proven.records.length, "record")}.`
        : "This certifies no erasure.",
      ...stepWords(proof).map(oneLine),
      ...keyCopyWords(proof),
      unanchored,
    );
  }
  const { id, tombstone } = proof.proven;
  if (!tombstone)
    return lines(`This holds the text and key of record ${id}. Forgetting cannot call it back.`, unanchored);
  return lines(
    `This proves that the erasure of record ${id} was logged, on ${tombstone.day}.`,
    (recipient ?? purpose) !== undefined && "It discloses nothing, so no recipient or purpose was logged.",
    unanchored,
  );
}

function certificateOf(memory: Memory, { requestId, scope }: ProveFlags): Promise<Certificate> {
  const { access, input, run } = spooledCertificate;
  return run(entranceOf(memory)(access, "erasureCertificate"), parse(input, withoutUndefined({ requestId, scope })));
}

async function proveOne(id: string | undefined, flags: ProveFlags, command: Command): Promise<void> {
  const { requestId: _, decision, out, ...options } = flags;
  const path = out === undefined ? undefined : outputFile(command, out);
  if (path && isCsv(path)) throw badInput("A proof cannot be a CSV file. End its name in .json or .html.");
  const proof = await withMemory<Proof>(command, (memory) => {
    if (decision !== undefined) return memory.proveDecision(decision, options);
    return id === undefined ? certificateOf(memory, flags) : memory.prove(id, options);
  });
  if (path) writeDocument(path, proof);
  if (!path || wantsJson(command)) {
    makeOutputPrivate();
    await printDocument(proof);
  }
  tell(lines(describeProof(proof, flags), path && written(path)));
}

/** Made before anything is logged. It is handed over whole, so no file of an earlier sample may lie in it. */
function emptyFolder(name: string): string {
  if (name.trim() === "") throw badInput("--out is empty.");
  const folder = expandPath(name);
  if (existsSync(folder) && readdirSync(folder).length > 0)
    throw new MemsealError("output_exists", `${name} is not empty. A sample needs a folder of its own.`);
  makeFolder(folder);
  accessSync(folder, constants.W_OK);
  return folder;
}

function describeSample({ seed, population, disclosures, lost }: Sample, flags: ProveFlags, folder?: string): string {
  const erased = disclosures.filter(({ proven }) => proven.tombstone).length;
  return lines(
    `Drew ${disclosures.length + lost.length} of ${count(population, "record")}. Forgetting cannot call back the text and keys of ${disclosures.length - erased}.`,
    erased > 0 && `Forgotten, and shown by their tombstones: ${erased}.`,
    lost.length > 0 && `Lost in a recovery, so the sample cannot be verified whole: ${lost.join(", ")}.`,
    flags.seed === undefined && "The seed was made here, so it shows an auditor nothing. Ask for theirs, as --seed.",
    flags.checkpoint === undefined &&
      "It was drawn from the log as it is now. If the auditor took a checkpoint before giving the seed, name it with --checkpoint.",
    disclosures.some(isUnanchored) && "No anchor covers some of it yet. Run `memseal l3`, so that it can be checked.",
    folder && `Wrote ${count(disclosures.length, "file")} to ${folder}.`,
    `To check it: l3-verify KEY --from DIR --sample ${flags.sample} --seed=${shellWord(seed)} --checkpoint FILE --file FILE…`,
  );
}

async function proveSample(flags: ProveFlags, command: Command): Promise<void> {
  const { out, checkpoint: file, ...given } = flags;
  const { sample, ...options } = parse(sampleInput, { ...given, checkpoint: file && readCheckpoint(file) });
  const folder = out === undefined ? undefined : emptyFolder(out);
  const result = await withMemory(command, (memory) => memory.proveSample(sample, options));
  if (folder) for (const one of result.disclosures) writeDocument(join(folder, `${one.proven.id}.json`), one);
  if (!folder || wantsJson(command)) {
    makeOutputPrivate();
    print(JSON.stringify(result, null, 2));
  }
  tell(describeSample(result, flags, folder));
}

function checkUsage(id: string | undefined, flags: ProveFlags) {
  const { requestId, decision, sample, seed, checkpoint, recipient, purpose } = flags;
  if ([id, requestId, decision, sample].filter((what) => what !== undefined).length !== 1)
    throw badInput("Give either a record's id or --request-id, or name a --decision, or draw records with --sample.");
  if (decision === undefined && (flags.agent ?? flags.withOthers) !== undefined)
    throw badInput("--agent and --with-others need --decision.", "bad_usage");
  if ((decision ?? requestId) === undefined && flags.scope !== undefined)
    throw badInput("--scope needs --decision or --request-id.", "bad_usage");
  if (sample === undefined && (seed ?? checkpoint) !== undefined)
    throw badInput("--seed and --checkpoint need --sample.", "bad_usage");
  if (requestId !== undefined && (recipient ?? purpose) !== undefined)
    throw badInput("A certificate discloses no record, so it takes no --recipient or --purpose.", "bad_usage");
}

export function addProveCommand(program: Command): void {
  const command = program
    .command("prove")
    .description(
      "Disclose one record, a sample or a decision, prove that one was erased, or certify one erasure request",
    )
    .argument("[id]", "the record")
    .option("--request-id <text>", "certify this request, for the person who made it")
    .option("--scope <text>", "the scope of the request or the decision, if several have that id")
    .option("--decision <id>", "prove what this decision was served")
    .option("--out <file>", "write it as JSON, or as a page (.html), and not to stdout; for a sample, an empty folder");
  addFlags(command, decisionProofInput, ["id", "scope", "recipient", "purpose"]);
  addFlags(command, sampleInput, ["checkpoint"])
    .option("--checkpoint <file>", sampleInput.shape.checkpoint.description)
    .action((id: string | undefined, flags: ProveFlags) => {
      checkUsage(id, flags);
      return flags.sample === undefined ? proveOne(id, flags, command) : proveSample(flags, command);
    });
}
