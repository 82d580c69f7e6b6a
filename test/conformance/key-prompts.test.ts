// The prompts on a real pseudo-terminal, which util-linux's `script` provides.
import { spawn } from "node:child_process";
import { expect, onTestFinished, test } from "vitest";
import { builtFile } from "../support/commands.js";
import { tempMemory } from "../support/memory.js";

/** Types each answer once its cue has been shown. Resolves to the exit status and all that the terminal showed. */
function onTerminal(command, path, dialogue) {
  const env = { ...process.env, NODE: process.execPath, MEMSEAL: builtFile("memseal.js"), MEMSEAL_DB: path };
  const child = spawn("script", ["-qec", `"$NODE" "$MEMSEAL" ${command}`, "/dev/null"], { env });
  onTestFinished(() => child.kill());
  let [screen, answeredAt] = ["", 0];
  const answer = () => {
    while (dialogue.length > 0 && screen.includes(dialogue[0][0], answeredAt)) {
      child.stdin.write(dialogue.shift()[1]);
      answeredAt = screen.length;
    }
  };
  child.stdout.setEncoding("utf8").on("data", (text) => {
    screen += text;
    answer();
  });
  answer();
  return new Promise((resolve, reject) =>
    child.on("error", reject).on("close", (status) => resolve({ status, screen })),
  );
}

test("a new passphrase is asked for twice and never shown, a wrong one is asked for again, and mcp never asks", async () => {
  const { memory, path } = await tempMemory();
  await memory.remember("Alice is allergic to quince");

  const protecting = await onTerminal("protect-keys", path, [
    ["New passphrase:", "open sesame\r"],
    ["again:", "open barley\r"],
    ["New passphrase:", "open sesamé\r"],
    ["again:", `${"open sesamé".normalize("NFD")}\r`],
  ]);
  expect(protecting).toMatchObject({ status: 0, screen: expect.stringMatching(/differ.*Deriving the key \[#+ +\]/s) });

  const listing = await onTerminal("list", path, [
    ["Passphrase:", "open barley\r"],
    ["Try again:", "open sesamé\r"],
  ]);
  expect(listing).toMatchObject({ status: 0, screen: expect.stringContaining("quince") });
  expect(protecting.screen + listing.screen).not.toMatch(/sesam|barley/);

  const interrupted = await onTerminal("rekey", path, [["Passphrase:", "\x03"]]);
  expect(interrupted).toMatchObject({ status: 1, screen: expect.stringContaining("Nothing was changed") });
  const ended = await onTerminal("rekey", path, [["Passphrase:", "\x04"]]);
  expect(ended).toMatchObject({ status: 1, screen: expect.stringContaining("Nothing was changed") });

  // Ctrl-T would show the answer, and the prompt must not go where the result does.
  const piped = await onTerminal("list --json > /dev/null", path, [["Passphrase:", "\x14open sesamé\r"]]);
  expect(piped).toEqual({ status: 0, screen: expect.not.stringMatching(/sesam|quince/) });

  const line = (message) => `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`;
  const hello = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "test", version: "1" } };
  const call = { name: "memory_search", arguments: { query: "quince" } };
  const serving = await onTerminal("mcp", path, [
    ["", line({ id: 1, method: "initialize", params: hello })],
    ["serverInfo", line({ method: "notifications/initialized" }) + line({ id: 2, method: "tools/call", params: call })],
    ["isError", "\x04"],
  ]);
  expect(serving.screen).toContain("passphrase_required");
  expect(serving.screen).not.toContain("Passphrase:");
});
