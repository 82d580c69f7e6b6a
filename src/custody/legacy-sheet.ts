export interface SheetFacts {
  set: string;
  threshold: number;
  shares: string[];
  verifierKey: string;
  day: string;
  dataAt?: string;
  keysAt?: string;
  /** The options that name each place where the log is anchored. */
  anchors: string[];
  needsProvider: boolean;
}

const BLANK = "_".repeat(56);

const PROVIDER = `
WHERE THE KEY SERVICE IS
The backup opens only with the service that keeps its keys. You need its
address and the right to use it.

  The service (SERVICE):   ${BLANK}
`;

/** The page for one heir, who may never have heard of memseal. */
export function sheetFor(
  number: number,
  { set, threshold, shares, verifierKey, day, dataAt, keysAt, anchors, needsProvider }: SheetFacts,
): string {
  const files = Array.from({ length: threshold }, (_, index) => `share-${index + 1}.txt`).join(" ");
  return `LEGACY SHARE ${number} OF ${shares.length}    set ${set}    made ${day}

This page is one part of the key to someone's private notes, which a program
called memseal keeps. Any ${threshold} of the ${shares.length} parts, with a backup, open them. Fewer
open nothing. Keep this page as you would a house key.

YOUR SHARE

${shares[number - 1]}

WHERE THE BACKUP IS
Both parts are needed, from a backup made after this page.

  The data folder (DATA):  ${dataAt ?? BLANK}

  The key file (KEYS):     ${keysAt ?? BLANK}
${needsProvider ? PROVIDER : ""}
WHERE THE PROGRAM IS
memseal comes as one file, whose name ends in .tgz. It is not on the npm
registry, so a package of that name there is somebody else's.

  The program (PROGRAM):   ${BLANK}

WHERE THE ANCHORS ARE
Anchors are receipts that show what was erased or changed after the backup.

${anchors.map((place) => `  ${place}`).join("\n") || `  None when this page was made. Since then: ${"_".repeat(39)}`}

WHAT TO DO

1. Install Node.js from https://nodejs.org, and then the program.

     npm install --global --allow-scripts=better-sqlite3 PROGRAM

2. Gather ${threshold} shares. Type each into a text file of its own, and name the files
   as in step 3, in any order. Letter case, spaces and line breaks do not
   matter, and a typing mistake is caught. A copy of this page as a file will
   do too.

3. Run this, with the places of the two parts for DATA and KEYS. It asks you to
   choose a new passphrase.

     memseal recover DATA --keys KEYS${needsProvider ? " --key-provider SERVICE" : ""} --shares ${files}

   It looks for the anchors by itself. If it cannot read them, add their line
   above at the end, with the place where they are now. If they are gone, it
   says which options to add, such as --accept-older. Add them and run it again.

4. Read the notes, with the passphrase that you chose.

     memseal list

Step 3 prints a verifier key. Unless you added --as-new, it is this one:

${verifierKey}
`;
}
