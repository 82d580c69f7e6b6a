import { runVerifier } from "./command.js";

// A reader that closes the pipe early must not turn the verdict's exit status into that of a crash.
process.stdout.on("error", () => {});
runVerifier(process.argv.slice(2)).then((status) => {
  process.exitCode = status;
});
