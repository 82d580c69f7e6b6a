import { type Command, InvalidArgumentError } from "commander";
import type { KeptEpoch, Shredding } from "../../custody/shred.js";
import { count, lines, show } from "../output.js";
import { confirm } from "../prompt.js";
import { storeOptions, withMemory } from "../session.js";

function describeKept({ id, why, until, keyPart }: KeptEpoch): string {
  const reasons = {
    keep_days: `is kept until ${until}`,
    key_part: `is spared for key part ${keyPart}, until a backup replaces that or it is declared gone`,
    provider_delay: `is due to be deleted at ${until}, and counts once a later shred has seen it gone`,
    former_provider: "is in a provider that the store has left. Name that with --former-provider",
  };
  return `${id} ${reasons[why]}.`;
}

const describeShredding = ({ epoch, destroyed, kept, purged, leftKeyring }: Shredding) =>
  lines(
    epoch && `The store is under the new epoch ${epoch}.`,
    destroyed.length === 0
      ? "No epoch was destroyed."
      : `Destroyed ${count(destroyed.length, "epoch")}. No copy that was made under one opens any more.`,
    kept.length > 0 && ["Copies and key parts still open under these:", ...kept.map(describeKept)].join("\n  "),
    leftKeyring && `Delete ${leftKeyring}. The store no longer uses it, and it opens earlier copies.`,
    purged ? "Every erasure so far is purged." : "Some erasures are not purged yet.",
  );

function toDays(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError("It must be a whole number of days.");
  return Number(text);
}

export function addShredCommand(program: Command): void {
  program
    .command("shred")
    .description("Begin a new epoch in the key provider, and destroy the old ones, which shuts earlier copies")
    .option("--keep-days <days>", "how old a copy can still be restored; needed once, and then stored", toDays)
    .option("--former-provider <uri>", "also destroy the store's epochs in a provider that it has left")
    .option("-y, --yes", "with --adopt moved, do not ask first")
    .action(async ({ yes, ...options }, command: Command) => {
      const adopt = storeOptions(command).adopt === "moved";
      const what = "destroy keys that any other copy of this database needs";
      if (adopt && !yes) await confirm(what, `This may ${what}. Is this the only one in use?`);
      show(command, await withMemory(command, ({ keys }) => keys.shred({ ...options, adopt })), describeShredding);
    });
}
