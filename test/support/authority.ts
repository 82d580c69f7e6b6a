import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { startAuthority } from "../../scripts/fixtures/authority.mjs";
import { tempDir } from "./files.js";

export * from "../../scripts/fixtures/authority.mjs";

/**
 * A time-stamping authority on loopback until the test ends, with a `clock` of its own if you give one. Give its `url` as
 * `tsa`, and its `rootFile` or `pem` as `tsaCert`. Run commands beside it asynchronously.
 */
export async function authority(options = {}) {
  const tsa = Object.assign(await startAuthority(options), { rootFile: join(tempDir(), "root.pem") });
  writeFileSync(tsa.rootFile, tsa.pem);
  onTestFinished(tsa.stop);
  return tsa;
}
