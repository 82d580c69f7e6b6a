import { chmodSync, readdirSync } from "node:fs";
import { join } from "node:path";

/** Permissions do not bind root, so root becomes nobody meanwhile. */
export async function whileReadOnly(dir, use) {
  const isRoot = process.geteuid() === 0;
  const setModes = (folder, file) => {
    chmodSync(dir, folder);
    for (const name of readdirSync(dir)) chmodSync(join(dir, name), file);
  };
  setModes(0o555, 0o444);
  if (isRoot) process.seteuid(65_534);
  try {
    return await use();
  } finally {
    if (isRoot) process.seteuid(0);
    setModes(0o700, 0o600);
  }
}
