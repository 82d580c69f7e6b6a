import type { Command } from "commander";
import { print, show, wantsJson } from "../output.js";

export function addDemoCommand(program: Command): void {
  program
    .command("demo")
    .description("Show the whole path, offline, in a temporary folder")
    .action(async (_options, command: Command) => {
      const { runDemo } = await import("../demo/run.js");
      const scenes = await runDemo(wantsJson(command) ? () => {} : print);
      show(command, { scenes }, () => "\nEvery line above was measured in this run. The temporary folder is gone.");
    });
}
