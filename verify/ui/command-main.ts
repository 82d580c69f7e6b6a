import { runVerifier } from "./command.js";

runVerifier(process.argv.slice(2)).then((status) => {
  process.exitCode = status;
});
