import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export default function setup() {
  // New keyrings go here, and not in the user's own data folder.
  const data = mkdtempSync(join(tmpdir(), "memseal-data-"));
  process.env.XDG_DATA_HOME = data;
  return () => rmSync(data, { recursive: true, force: true });
}
