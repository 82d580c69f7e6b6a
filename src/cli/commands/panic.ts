import type { Command } from "commander";
import { PANIC_PHRASE, type Panic } from "../../custody/panic.js";
import { count, lines, show, tell } from "../output.js";
import { ask, canPrompt } from "../prompt.js";
import { withMemory } from "../session.js";
import { afterRotation } from "./keys.js";

function describePanic({ records, parties, purged, wiped, unreached }: Panic): string {
  const { backups, anchors, disclosures, keyrings, epochs } = unreached;
  const newest = backups.at(-1)?.at.slice(0, 10);
  const beyond = [
    newest &&
      `${count(backups.length, "backup")}, the newest of ${newest}. Destroy every key part: it opens what was forgotten here.`,
    ...anchors.map(({ network, destination, bundles, bodies }) => {
      const holding =
        bodies > 0
          ? `${count(bodies, "sealed body", "sealed bodies")}, which only a key part or an old copy opens`
          : "no text";
      return `${count(bundles, "anchor")} at ${network === "folder" ? destination : network}, holding ${holding}.`;
    }),
    disclosures > 0 && `${count(disclosures, "disclosure")}, each with the key of one record.`,
    ...keyrings.map((file) => `The keyring ${file}, of another database of this store.`),
    epochs.length > 0 &&
      `The key provider's ${epochs.join(", ")}, which open earlier copies. ${wiped.length > 0 ? "Delete them there." : "Run `memseal shred --keep-days 0`."}`,
    "Any export, and any copy of the database together with its old keyring.",
  ].filter(Boolean);
  return lines(
    `Forgot ${count(records, "record")} and ${count(parties, "name")}, and rotated the master key.`,
    wiped.length > 0
      ? `Removed ${wiped.join(", ")}.`
      : epochs.length === 0 && afterRotation({ purged, protected: true, keyPartStale: false }),
    ["Could not reach:", ...beyond].join("\n  "),
  );
}

const MAX_PHRASE_LENGTH = 1024;

/** An endless input, as from `yes`, is simply not the phrase. */
async function pipedPhrase(): Promise<string> {
  let phrase = "";
  for await (const chunk of process.stdin.setEncoding("utf8")) {
    phrase += chunk;
    if (phrase.length > MAX_PHRASE_LENGTH) return "";
  }
  return phrase;
}

async function typedPhrase(wipeLocal: boolean): Promise<string> {
  if (!canPrompt()) return pipedPhrase();
  tell(
    `This destroys every record, under legal hold or not${wipeLocal ? ", and the store itself" : ""}. It cannot be undone.`,
  );
  return ask(`Type "${PANIC_PHRASE}" to go on: `);
}

export function addPanicCommand(program: Command): void {
  program
    .command("panic")
    .description("Forget everything, in every scope, and rotate the master key")
    .option("--wipe-local", "also remove the store and its keyring")
    .option("--confirm <phrase>", `"${PANIC_PHRASE}", in place of typing it`)
    .action(async ({ wipeLocal = false, confirm }: { wipeLocal?: boolean; confirm?: string }, command: Command) => {
      const result = await withMemory(command, async ({ keys }) =>
        keys.panic(confirm ?? (await typedPhrase(wipeLocal)), { wipeLocal }),
      );
      show(command, result, describePanic);
    });
}
