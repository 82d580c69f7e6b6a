import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { type Command, InvalidArgumentError, Option } from "commander";
import type { AnchorResult, TimestampResult } from "../../../anchor/anchoring.js";
import { PUBLISH_MODES } from "../../../anchor/journal.js";
import type { AnchorAllOptions, AnchorOptions } from "../../../anchor/options.js";
import type { AnchorStatus } from "../../../anchor/status.js";
import { writeDurably } from "../../../base/durable-file.js";
import { badInput, MemsealError } from "../../../base/error.js";
import { expandPath } from "../../../base/paths.js";
import type { Anchoring } from "../../memory/open-anchoring.js";
import { asUnchecked, showOutcomes } from "../failure.js";
import { repeated } from "../flags.js";
import { CREDENTIAL_HELP, withPublicPart, withSigner } from "../keyless.js";
import { count, show, tell, wantsJson, warn } from "../output.js";
import { showProgress, stoppable } from "../progress.js";
import { withMemory } from "../session.js";
import { writeOut } from "../streams.js";
import {
  anchorLines,
  describeAll,
  describeAnchoring,
  describeCheck,
  describeStatus,
  describeTimestamps,
  placeOf,
} from "./l3-words.js";

const MAX_PROOF_BYTES = 256 * 1024;

/** A second destination or wallet must not silently replace the first. */
function once(text: string, earlier: string | undefined): string {
  if (earlier !== undefined) throw new InvalidArgumentError("Give this option once.");
  return text;
}

const path = (text: string, earlier?: string) => (text.trim() === "" ? text : expandPath(once(text, earlier)));

function wholeNumber(text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError("It must be a whole number.");
  return Number(text);
}

function toPort(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65_533) return Number(text);
  throw new InvalidArgumentError("It must be a port number, at most 65533.");
}

async function anchor(
  flags: (AnchorOptions | AnchorAllOptions) & { witness?: string[]; credential?: string },
  command: Command,
): Promise<void> {
  const { witness: witnesses, credential: _, ...rest } = flags;
  if (witnesses && Object.keys(rest).length === 0) {
    const note = await withSigner(command, ({ l3 }) => l3.cosign(witnesses));
    return show(command, note, (text) => text.trimEnd());
  }
  const onProgress = showProgress("Anchoring entries");
  const onAnchor = wantsJson(command) ? undefined : (done: AnchorStatus) => tell(anchorLines(done));
  const options = { ...rest, witnesses, onAnchor, onProgress };
  const publish = <Result>(work: (store: Anchoring) => Promise<Result>) =>
    withSigner(command, (store) =>
      stoppable("What was anchored stays anchored. Run the same command to go on.", () => work(store)),
    );
  if (options.all) {
    const result = await publish(({ l3 }) => l3.anchor(options));
    showOutcomes(command, result, result.destinations, describeAll);
    warn(result.destinations.flatMap((outcome) => outcome.result?.warnings ?? outcome.warning ?? []));
  } else {
    const result = await publish<AnchorResult | TimestampResult>(({ l3 }) => l3.anchor(options));
    showOutcomes(command, result, result.timestamps ?? [], () =>
      "anchors" in result ? describeAnchoring(result, options.repair === true) : describeTimestamps(result),
    );
    warn(result.warnings);
  }
}

async function check(command: Command): Promise<void> {
  const result = await withPublicPart(command, ({ l3 }) => l3.check()).catch(asUnchecked);
  showOutcomes(command, result, result.destinations, describeCheck);
  warn(result.warnings);
}

async function status(flags: { check?: true }, command: Command): Promise<void> {
  const { to, network, all } = command.optsWithGlobals();
  const asked = network ?? (to && existsSync(to) ? realpathSync(to) : to);
  if (flags.check && asked)
    throw badInput("--check looks at every destination, so it takes no --to or --network.", "bad_usage");
  if (flags.check) return check(command);
  const [places, anchors] = await withPublicPart(command, ({ l3 }) => Promise.all([l3.destinations(), l3.status()]));
  const isAsked = (place: string) => (asked ?? place) === place;
  const destinations = places.filter(({ place }) => isAsked(place));
  const listed = anchors.filter((anchor) => isAsked(placeOf(anchor)));
  show(command, listed, () => describeStatus(destinations, listed, Boolean(all || asked)));
}

function saveProof(file: string, proof: string): void {
  const firstLine = (text: string) => text.split("\n", 1)[0];
  const isProof = () =>
    statSync(file).size <= MAX_PROOF_BYTES && firstLine(readFileSync(file, "utf8")) === firstLine(proof);
  if (existsSync(file) && !isProof()) {
    throw new MemsealError("output_exists", `${file} exists and is not a proof, so it is left alone.`);
  }
  writeDurably(file, proof, { mode: 0o644 });
}

/** The options of `l3` that a subcommand takes too. */
const FLAGS_TAKEN: Record<string, string[]> = { tiles: ["heartbeat", "credential"], proof: ["credential"] };

function addSubcommands(l3: Command): void {
  function refuseAnchorFlags(command: Command): void {
    const taken = FLAGS_TAKEN[command.name()] ?? [];
    if (Object.keys(l3.opts()).some((flag) => !taken.includes(flag)))
      throw badInput(`The options of \`l3\` do not apply to \`l3 ${command.name()}\`.`, "bad_usage");
  }

  l3.command("status")
    .description("Show each destination and the newest anchors; --all, --to or --network lists every anchor")
    .option("--check", "look at each destination, change nothing, and fail if one is not sound")
    .action(status);

  l3.command("tiles")
    .description("Write the log's receipts as C2SP tiles, for any static web server; it takes --heartbeat")
    .argument("<dir>", "the folder to write or bring up to date", path)
    .hook("preAction", refuseAnchorFlags)
    .action(async (folder: string, _flags, command: Command) => {
      const result = await withSigner(command, (store) => store.l3.tiles(folder, { heartbeat: l3.opts().heartbeat }));
      const size = count(result.size, "entry", "entries");
      show(command, result, ({ folder, written }) => `${folder} holds ${size}; wrote ${count(written, "file")}.`);
    });

  l3.command("credential")
    .description("Write a file with which a job can anchor, and can neither read nor append")
    .requiredOption("--out <file>", "a new file", path)
    .hook("preAction", refuseAnchorFlags)
    .action(async ({ out }: { out: string }, command: Command) => {
      const result = await withMemory(command, (memory) => memory.l3.credential(out));
      show(command, result, ({ file }) => `Wrote ${file}. Anchor with \`memseal l3 --all --credential FILE\`.`);
      warn(result.warnings);
    });

  l3.command("reset")
    .description("Forget a destination, so that --all leaves it out; a run that names it starts it afresh")
    .argument(
      "<place>",
      "a folder of anchors or tiles, a witness's name, an authority's URL, or localnet, devnet or mainnet",
    )
    .hook("preAction", refuseAnchorFlags)
    .action(async (name: string, _flags, command: Command) => {
      const result = await withMemory(command, (memory) => memory.l3.reset(name.startsWith("~") ? path(name) : name));
      show(
        command,
        result,
        ({ place }) =>
          `Nothing is expected at ${place}, and --all leaves it out. A run that names it starts it afresh.`,
      );
    });

  l3.command("proof")
    .description("Print one receipt as a .tlog-proof, which shows none of its text")
    .argument("<id>", "the id of a record, or of any other entry")
    .option("--out <file>", "write it to a file", path)
    .hook("preAction", refuseAnchorFlags)
    .action(async (id: string, { out }: { out?: string }, command: Command) => {
      const result = await withSigner(command, (store) => store.l3.proof(id.trim().toLowerCase()));
      if (out !== undefined) saveProof(out, result.proof);
      show(command, result, ({ proof }) => (out === undefined ? proof.trimEnd() : `Wrote ${out}.`));
    });
}

export function addL3Commands(program: Command): void {
  const publish = new Option("--publish <mode>", "what becomes public (default: receipts; on mainnet, none)");
  const l3 = program
    .command("l3")
    .description("Anchor the log in a folder, or on Arweave and Solana; run it again to resume")
    .option("--to <dir>", "write bundles to a folder", path)
    .option("--network <name>", "localnet, devnet or mainnet", once)
    .option("--all", "every remembered destination, each with the settings that it was last given")
    .option("--heartbeat", "if there is nothing new, anchor an empty bundle, so that silence means something")
    .option("--credential <file>", CREDENTIAL_HELP, path)
    .addOption(publish.choices(PUBLISH_MODES))
    .option("--dry-run", "show what would become public, its size and its cost")
    .option("--repair", "publish again what the destination has lost, and nothing new")
    .option("--witness <key@url>", "collect a cosignature (repeat it); alone, print the cosigned checkpoint", repeated)
    .option(
      "--tsa <url>",
      "have an RFC 3161 authority timestamp the checkpoint (repeat it); it learns a hash",
      repeated,
    )
    .option("--wallet <file>", "the Solana keypair that pays", path)
    .option("--upload-wallet <file>", "an Arweave JWK or another keypair, to pay for uploads", path)
    .option("--rpc <url>", "the Solana node; give any URL that holds a secret as file:PATH", once)
    .option("--upload <url>", "the upload service", once)
    .option("--payment <url>", "the service that quotes a dry run's price (default: as --upload)", once)
    .option("--gateway <url>", "a gateway to read bundles back from (repeat it)", repeated)
    .option("--max-bundle-bytes <number>", "split a backlog at this size (default: 4 MiB)", wholeNumber)
    .option(
      "--wait-seconds <number>",
      "how long to wait for a gateway, and for finality (default: 180; localnet 5)",
      wholeNumber,
    )
    .action(anchor);
  addSubcommands(l3);

  // The verifier reads its own arguments, so that both of its names behave alike.
  program
    .command("l3-verify")
    .description("Check anchors, a report or a proof, with the verifier key alone")
    .helpOption(false)
    .allowUnknownOption()
    .allowExcessArguments()
    .action(async (_options, command: Command) => {
      const { runVerifier } = await import("../../../verify/ui/command.js");
      process.exitCode = await runVerifier([...command.args, ...(program.opts().json ? ["--json"] : [])]);
    });

  program
    .command("localnet")
    .description("Run a Solana node, an upload service and a gateway on loopback, to try anchoring offline")
    .option("--port <number>", "the node's port; the other two take the next (default: any free ones)", toPort)
    .action(async ({ port }: { port?: number }) => {
      const { startLocalnet } = await import("../../../anchor/localnet/index.js");
      const net = await startLocalnet({ port });
      const stopped = new Promise((resolve) => {
        for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, resolve);
      });
      const { rpc, upload, gateway, wallet } = net;
      try {
        await writeOut(`${JSON.stringify({ rpc, upload, gateway, wallet })}\n`);
        if (process.stderr.isTTY) {
          tell(
            `Try: memseal l3 --network localnet --rpc ${rpc} --upload ${upload} --gateway ${gateway} --wallet ${wallet}`,
          );
        }
        await stopped;
      } finally {
        await net.close();
      }
    });
}
