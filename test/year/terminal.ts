// Runs the two commands in the test's own process, so that they and the localnet share its clock.
import { reportFailure } from "../../src/cli/failure.js";
import { buildProgram } from "../../src/cli/program.js";
import { verdictFor } from "../verify/support.js";

/** What the command has written. The test's stand-in for `write` fills it. */
export const screen = { stdout: "", stderr: "" };

/** As `memseal ARGS`. */
export async function memseal(...args) {
  Object.assign(screen, { stdout: "", stderr: "" });
  const status = await buildProgram()
    .parseAsync(args.map(String), { from: "user" })
    .then(
      () => Number(process.exitCode ?? 0),
      (error) => reportFailure(error, args.includes("--json")),
    );
  process.exitCode = undefined;
  return { status, ...screen };
}

/** What `memseal ARGS --json` prints. It must succeed. */
export async function done(...args) {
  const { status, stdout, stderr } = await memseal(...args, "--json");
  if (status !== 0) throw new Error(`memseal ${args.join(" ")} exited with ${status}: ${stderr}${stdout}`);
  return JSON.parse(stdout);
}

/** The verdict of `l3-verify ARGS --json`, with its exit status and codes. */
export async function l3Verify(...args) {
  const verdict = await verdictFor(...args.map(String));
  return { ...verdict, outcome: [verdict.exit, ...new Set(verdict.problems.map(({ code }) => code))] };
}
