import type { Command } from "commander";

/** The verifier reads its own arguments, so that both of its names behave alike. */
export function addVerifierCommand(program: Command): void {
  program
    .command("l3-verify")
    .description("Check anchors, a report or a proof, with the verifier key alone")
    .helpOption(false)
    .allowUnknownOption()
    .allowExcessArguments()
    .action(async (_options, command: Command) => {
      const { runVerifier } = await import("../../../verify/ui/command.js");
      process.exitCode = await runVerifier([...command.args, ...(program.opts().json ? ["--json"] : [])]);
    });
}
