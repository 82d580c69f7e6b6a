import type { Command } from "commander";
import { correct } from "../../operations/versions.js";
import { addOperation } from "../operation-command.js";
import { describeWrite } from "../output.js";

export function addVersionCommands(program: Command): void {
  addOperation(program, correct, { args: ["id", "text"], describe: describeWrite });
}
