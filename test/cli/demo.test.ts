import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { memseal } from "../support/commands.js";
import { tempDir } from "../support/files.js";

test("the demo runs every scene, catches each tampering, and leaves nothing behind", async () => {
  const dir = tempDir();
  const env = { TMPDIR: dir, HOME: dir, XDG_DATA_HOME: dir, XDG_STATE_HOME: dir };
  const { status, stdout, stderr } = await memseal(["demo"], { env });
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
  expect(stdout.match(/: verified/g)).toHaveLength(3);
  expect(stdout.match(/caught \(\w+/g)).toEqual(["caught (body_edited", "caught (entry_edited", expect.any(String)]);
  expect(stdout.match(/refused \(\w+/g)).toEqual(["refused (record_damaged", "refused (rolled_back"]);
  expect(stdout).not.toContain("Skipped");
  expect(readdirSync(dir)).toEqual([]);
});
