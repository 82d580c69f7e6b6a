import { setFlagsFromString } from "node:v8";
import { reportFailure, watchOutput } from "./failure.js";
import { buildProgram } from "./program.js";

// Left alone, V8 lets garbage grow to three times what is alive, which doubles the memory of a long command.
setFlagsFromString("--heap-growing-percent=20");

watchOutput();
// Node would print it raw, and exit with the status of a failed check.
process.on("uncaughtException", (error) => process.exit(reportFailure(error, false)));

const program = buildProgram(process.argv[2]);
try {
  await program.parseAsync();
} catch (error) {
  process.exitCode = reportFailure(error, program.opts().json === true);
}
