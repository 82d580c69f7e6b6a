import { setFlagsFromString } from "node:v8";
import { runVerifier } from "./command.js";

// Left to itself, V8 lets its heap grow to four times what is in use before it collects.
setFlagsFromString("--heap-growing-percent=10");
// And it keeps some 50 MB for new objects, which a long report leaves no room for.
setFlagsFromString("--semi-space-growth-factor=1");

void runVerifier(process.argv.slice(2)).then((status) => {
  process.exitCode = status;
});
