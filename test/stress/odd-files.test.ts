import { expect, test } from "vitest";
import { tempDir } from "../support/files.js";
import { tempMemory } from "../support/memory.js";
import { ODD_FILES } from "./children/odd-shapes.js";
import { bundleChild, CAPPED, NO_HURRY, scaled, startChild } from "./support.js";

test.each(Object.keys(ODD_FILES))(
  "%s: a file of any shape is read or refused with its cause, within a cap on memory and time",
  async (kind) => {
    const files = Object.entries(ODD_FILES[kind]).filter(([, { isLong }]) => scaled(!isLong, true));
    const { verifierKey: key } = (await tempMemory()).memory;
    const given = { folder: tempDir(), key, kind, names: files.map(([name]) => name) };
    const { said, ended } = startChild(bundleChild("odd-files"), given, CAPPED);
    const status = await ended;
    expect(said).toEqual(files.map(([name, { outcome }]) => ({ name, outcome: expect.stringMatching(outcome) })));
    expect(status).toBe(0);
  },
  NO_HURRY,
);
