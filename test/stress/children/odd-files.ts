// Gives the readers files of odd shapes, and says how each reading ended.
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { planImport } from "../../../src/migrate/plan.js";
import { openNotes } from "../../../src/notes/index.js";
import { parseLine, readLines } from "../../../src/store/backup/lines.js";
import { check } from "../../../verify/check.js";
import { inputFile } from "../../../verify/ui/command-files.js";
import { ODD_FILES } from "./odd-shapes.js";
import { input, say } from "./talk.js";

const { folder, key, kind, names } = input();

const READERS = {
  async import(path) {
    const plan = await planImport(path);
    return `${plan.count} records`;
  },

  async note(path) {
    writeFileSync(join(folder, "odd/compost.md"), "Turn the heap weekly. See [[worms]].\n");
    const notes = await openNotes(join(path, ".."));
    const { deadLinks, skipped, warnings } = await notes.maintenanceReport();
    await notes.applyLinks();
    await notes.bridgeCandidates();
    const isRestRead = deadLinks.some(({ target }) => target === "worms");
    return (
      isRestRead && (skipped[0]?.reason ?? warnings[0]?.warning ?? `read, with ${deadLinks.length - 1} dead links`)
    );
  },

  async verifier(path, name) {
    const given = { file: { files: [inputFile(path)] }, since: { since: inputFile(path), folders: [{ folder: [] }] } };
    const { problems } = await check({
      key,
      ...(given[name.split(" ")[0]] ?? { folders: [{ folder: [inputFile(path)] }] }),
    });
    return problems[0].code;
  },

  async backup(path) {
    let unread = 0;
    for await (const line of readLines(path)) if (!parseLine({ parse: (value) => value }, line)) unread++;
    return `${unread} unread`;
  },
};

for (const name of names) {
  const path = join(folder, "odd", name);
  mkdirSync(join(folder, "odd"));
  writeFileSync(path, ODD_FILES[kind][name].content());
  const outcome = await READERS[kind](path, name).catch(({ code, message, stack }) =>
    code ? `${code}: ${message.replace(path, "FILE")}` : stack,
  );
  rmSync(join(folder, "odd"), { recursive: true });
  say({ name, outcome });
}
