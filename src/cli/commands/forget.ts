import type { Command } from "commander";
import { badInput } from "../../../base/error.js";
import { operationNamed } from "../../doors/table.js";
import { entranceOf, type Memory } from "../../memory/memory.js";
import { requireChoices } from "../../records/forget/choices.js";
import { enterIfHeld } from "../../records/forget/erase.js";
import { forgetInput, forgetSubjectInput, forgetWhereInput } from "../../records/forget/input.js";
import type { HoldInForce } from "../../records/forget/legal-hold.js";
import type { ForgetResult } from "../../records/forget/result.js";
import type { RetentionResult } from "../../records/forget/retention.js";
import type { NamedParty } from "../../records/transfer/export.js";
import { addFlags } from "../flags.js";
import { addOperation } from "../operation-command.js";
import { count, lines, oneLine, show, tell } from "../output.js";
import { canPrompt, confirm } from "../prompt.js";
import { withMemory } from "../session.js";

const SHOWN_IDS = 20;

function listed(heading: string, ids: string[] = []): string | false {
  const more = ids.length > SHOWN_IDS ? [`… and ${ids.length - SHOWN_IDS} more (see --json)`] : [];
  return ids.length > 0 && [heading, ...ids.slice(0, SHOWN_IDS), ...more].join("\n  ");
}

/** In quotes, and with what would not show, such as a no-break space, written out. */
const spelt = (name: string) =>
  JSON.stringify(name).replace(
    /(?! )[\p{Z}\p{C}\p{Default_Ignorable_Code_Point}]/gu,
    (mark) => `\\u{${mark.codePointAt(0)?.toString(16)}}`,
  );

const named = ({ name, scope }: NamedParty) => `${spelt(name)} in scope ${spelt(scope)}`;

const NOT_PURGED = {
  reader:
    "Not purged yet: another process is reading, so destroyed keys may still be on disk. The next open or write tries again.",
  keyring:
    "Not purged yet: the keyring cannot be replaced, so it still opens earlier copies of the database. Run any command as a user who can write to its folder.",
  removal:
    "Not purged yet: the store that this one succeeded still opens. Delete it, and the keyring that `memseal doctor` names.",
  rotation: "Not purged yet: earlier copies of the database still open, until `memseal rekey --keep-passphrase`.",
  shred: "Not purged yet: earlier copies of the database still open, until `memseal shred` has destroyed their key.",
};

export function describeForget(result: ForgetResult): string {
  const what = `${count(result.erased.length, "record")} and ${count(result.parties, "name")}`;
  return lines(
    !result.matched && "Nothing matched, so nothing was forgotten.",
    result.matched &&
      (result.dryRun ? listed(`Would forget ${what}:`, result.erased) || `Would forget ${what}.` : `Forgot ${what}.`),
    (result.decisions ?? result.replies) !== undefined &&
      `With that ${result.dryRun ? "would go" : "went"} ${count(result.decisions ?? 0, "decision")} and ${count(result.replies ?? 0, "reply", "replies")}.`,
    listed("These derive from them and stay:", result.derived),
    listed("These other versions and copies stay:", result.versions),
    listed("These are about others and stay, with the name as their source or in a decision's id:", result.sourced),
    listed("These mention the name and stay:", result.mentions),
    listed(
      "These names have it in them, or in a reason or a hold's matter, and stay:",
      result.mentionedWith?.map(named),
    ),
    listed(
      "These names stay, since they are slashed or have spent budget. --subject takes one:",
      result.namesKept?.map(named),
    ),
    listed("These names look like it, and stay. A name must be exact:", result.lookAlikes?.map(named)),
    listed("No record has these fields:", result.unknownFields?.map(spelt)),
    listed(
      'These collections have records that match and stay. To take them, add "collection": NAME to --where:',
      result.collectionsLeft?.map(({ collection, records }) => `${spelt(collection)}: ${count(records, "record")}`),
    ),
    listed("Unknown or already forgotten:", result.notFound),
    ...(result.published ?? []).map(
      ({ records, certain, network, destination }) =>
        `The ciphertext of ${count(records.length, "record")} ${certain ? "was" : "may have been"} published to ${network === "folder" ? destination : network}. Forgetting destroys its keys, and cannot call it back.`,
    ),
    result.metDamage &&
      "Some entries do not open, so more may stay than is listed, such as copies of a damaged record. Run `memseal verify`.",
    result.keyPartStale &&
      `Your backup's key part ${result.dryRun ? "would be" : "is now"} stale: it may still hold these keys. Run \`memseal backup\` over each one that \`memseal key-status\` lists.`,
    result.matched && result.waitsFor && NOT_PURGED[result.waitsFor],
  );
}

/** Shows what an erasure would take, and asks. With no terminal to ask on, only `--yes` will do. */
export async function confirmErasure(preview: ForgetResult): Promise<void> {
  if (!preview.matched) return;
  if (canPrompt()) tell(describeForget(preview));
  await confirm(`forget ${count(preview.erased.length, "record")}`, "This cannot be undone. Forget them?");
}

export function addForgetCommand(program: Command): void {
  const command = program
    .command("forget")
    .description("Destroy the keys of records, or of all that is held about a subject")
    .argument("[ids...]", "the records to forget")
    .option("-y, --yes", "do not ask first");
  addFlags(command, forgetInput.extend({ ...forgetWhereInput.shape, ...forgetSubjectInput.shape }), ["ids"])
    .option("--no-with-derived", "keep what derives from them")
    .option("--no-with-versions", "keep their other versions and exact copies")
    .option("--no-with-sourced", "keep the records about others that the subject only sourced")
    .action(async (ids: string[]) => {
      const { yes, subject, where, dryRun, ...options } = command.opts();
      if ([ids[0], subject, where].filter((given) => given !== undefined).length !== 1) {
        throw badInput("Give one of: record ids, --subject or --where.");
      }
      const { withDerived, withVersions, ...subjectOptions } = options;
      if (subject !== undefined && (withDerived === false || withVersions === false)) {
        throw badInput("--subject always takes versions and derived records. To keep some, give ids or --where.");
      }
      const forget = (memory: Memory, dryRun: boolean) =>
        subject === undefined
          ? memory.forget(where === undefined ? ids : { where }, { ...options, dryRun })
          : memory.forgetSubject(subject, { ...subjectOptions, dryRun });
      const result = await withMemory(command, async (memory) => {
        if (!dryRun && !yes) {
          const preview = await forget(memory, true).catch(async (error) => {
            // This was no dry run of the user's, so a request that meets a hold is entered all the same.
            await enterIfHeld(entranceOf(memory)("owner", "forget"), error);
            throw error;
          });
          requireChoices(preview, options);
          await confirmErasure(preview);
        }
        return forget(memory, dryRun === true);
      });
      show(command, result, describeForget);
    });
}

function describeRetention(result: RetentionResult): string {
  return lines(
    describeForget(result),
    result.held.length > 0 && `A legal hold keeps ${count(result.held.length, "record")} that would be due.`,
    listed("These old records stay, since nobody said that they are events:", result.unstated),
  );
}

function holdLine({ id, subject, scope, matter, since, records }: HoldInForce): string {
  const on = id ?? `${subject} [${scope}]`;
  return oneLine(`${on}  since ${since.slice(0, 10)}, ${count(records, "record")}${matter ? `  (${matter})` : ""}`);
}

const holdLines = (heading: string) => (holds: HoldInForce[]) =>
  holds.length === 0 ? "No legal hold is in force." : [heading, ...holds.map(holdLine)].join("\n  ");

export function addRetentionCommands(program: Command): void {
  const retention = operationNamed("apply_retention");
  const command: Command = addOperation(program, "apply_retention", {
    args: ["days"],
    async run(memory, input) {
      if (!input.dryRun && !command.opts().yes)
        await confirmErasure(await retention.run(memory, { ...input, dryRun: true }));
      return retention.run(memory, input);
    },
    describe: describeRetention,
  }).option("-y, --yes", "do not ask first");

  addOperation(program, "place_hold", { name: "hold", args: ["id"], describe: holdLines("Held:") });
  addOperation(program, "release_hold", { name: "release", args: ["id"], describe: holdLines("Released:") });
  addOperation(program, "list_holds", { name: "holds", describe: holdLines("In force:") });
}
