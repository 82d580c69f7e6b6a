import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export default function setup() {
  // No test speaks TLS, and each Node that a test starts would first spend a fifth of a command's time on these.
  delete process.env.NODE_EXTRA_CA_CERTS;
  // New keyrings go here, and not in the user's own data folder.
  const data = mkdtempSync(join(tmpdir(), "memseal-data-"));
  process.env.XDG_DATA_HOME = data;
  return () => rmSync(data, { recursive: true, force: true });
}
