import { runVerifier } from "./command.js";

void runVerifier(process.argv.slice(2)).then((status) => {
  process.exitCode = status;
});
