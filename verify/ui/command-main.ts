import { setFlagsFromString } from "node:v8";
import { runVerifier } from "./command.js";

// Left to itself, V8 lets its heap grow to four times what is in use before it collects.
setFlagsFromString("--heap-growing-percent=30");

void runVerifier(process.argv.slice(2)).then((status) => {
  process.exitCode = status;
});
