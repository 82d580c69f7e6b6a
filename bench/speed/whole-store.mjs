// The peak memory of each command that reads or rewrites the whole store.
import { join } from "node:path";
import { runNode } from "./child.mjs";

// The bundles that the backup names have been deleted, to save room.
const recoveredIn = (folder) => [
  "--accept-older",
  "--db",
  join(folder, "recovered.db"),
  "--keyring",
  join(folder, "recovered.db.key"),
];

/** Those in one step run together. Each step leaves the store to the next, and the last leaves it empty. */
const stepsIn = (folder) => [
  [["stats"], ["value-by-cohort"]],
  [["supersession-report"], ["export"]],
  [["check-attribution"], ["contradictions", "--limit", "1000000"]],
  [["doctor"], ["governance-report"]],
  [["repair"], ["backup", join(folder, "backup"), "--keys-to", join(folder, "keys")]],
  [["reindex"], ["recover", join(folder, "backup"), "--keys", join(folder, "keys"), ...recoveredIn(folder)]],
  [["consolidate"]],
  [["apply-retention", "30", "--yes"]],
  [["capacity", "990000"]],
  [["retract-lineage", "feed-3"]],
  [["trust", "slash", "--source", "feed-4"]],
  [["forget", "--subject", "person-7", "--yes"]],
  [["rekey", "--keep-passphrase"]],
  [["panic", "--confirm", "forget everything"]],
];

const nameOf = ([name, next]) => (name === "trust" || next === "--subject" ? `${name} ${next}` : name);

/** Two may share the cores, so their time is CPU time. */
export async function measureWholeStoreCommands({ folder, command, row }) {
  for (const step of stepsIn(folder)) {
    // `doctor` finds fault with a store that has no passphrase.
    const runs = step.map((args) =>
      runNode(command(...args), { keepOutput: false, mayFindFault: args[0] === "doctor" }),
    );
    for (const [place, { cpuSeconds, megabytes }] of (await Promise.all(runs)).entries()) {
      row(nameOf(step[place]), { unit: "s of CPU", ours: cpuSeconds, megabytes });
    }
  }
}
