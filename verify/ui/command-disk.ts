// What a path means in Node, to the command and to the library.
import type { Disk } from "../inputs.js";
import { inputFile, openFolder, saveInto } from "./command-files.js";
import { stateAt } from "./command-state.js";

export const DISK: Disk = { file: inputFile, folder: openFolder, saveInto, stateAt };
