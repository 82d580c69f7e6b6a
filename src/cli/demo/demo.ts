import { MemsealError } from "../../../base/error.js";
import type { CheckVerdict } from "../../../verify/log/verify.js";
import { runVerifier } from "../../../verify/ui/command.js";
import type { Memory } from "../../memory/memory.js";

export interface Scene {
  title: string;
  lines: string[];
}

/** What the scenes share: a temporary folder, the store in it, and the record of what they saw. */
export class Demo {
  readonly scenes: Scene[] = [];

  constructor(
    readonly dir: string,
    readonly path: string,
    readonly passphrase: string,
    readonly memory: Memory,
    private readonly write: (line: string) => void,
  ) {}

  begin(title: string): void {
    this.scenes.push({ title, lines: [] });
    this.write(`\n${this.scenes.length}. ${title}`);
  }

  /** Reports what was just measured. If it is not what memseal promises, the demo stops there and fails. */
  say(line: string, asPromised = true): void {
    this.scenes.at(-1)?.lines.push(line);
    this.write(`   ${line}`);
    if (!asPromised) throw new MemsealError("demo_failed", `This is not what should have happened: ${line}`);
  }

  /** Runs `l3-verify` as a stranger would: with the verifier key, and no access to the store. */
  async stranger(...args: string[]): Promise<CheckVerdict> {
    let output = "";
    const collect = {
      write(text: string) {
        output += text;
      },
    };
    await runVerifier([this.memory.verifierKey, ...args, "--json"], { stdout: collect, stderr: collect });
    return JSON.parse(output);
  }
}

export const verdictLine = ({ ok, problems }: { ok: boolean; problems: { code: string }[] }) =>
  ok ? "verified" : `caught (${[...new Set(problems.map(({ code }) => code))].join(", ")})`;
