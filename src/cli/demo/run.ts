import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { randomId } from "../../../keys/random.js";
import { openMemory } from "../../memory/open.js";
import { Demo, type Scene } from "./demo.js";
import { mainPath } from "./main-path.js";
import { containment, correction, inheritance } from "./memory-scenes.js";
import { pinIn, tamper } from "./tampering.js";

export async function runDemo(write: (line: string) => void): Promise<Scene[]> {
  const dir = mkdtempSync(join(tmpdir(), "memseal-demo-"));
  try {
    const [path, passphrase] = [join(dir, "memory.db"), randomId()];
    const memory = await openMemory({ path, passphrase, pin: pinIn(dir) });
    const demo = new Demo(dir, path, passphrase, memory, write);
    let living: string | undefined;
    try {
      for (const scene of [mainPath, correction, containment, inheritance]) await scene(demo);
      living = (await memory.list({ limit: 1 })).records[0]?.id;
    } finally {
      await memory.close();
    }
    await tamper(demo, living ?? "");
    return demo.scenes;
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}
