/** @module-tag slow */
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { timerText } from "../../src/cli/timer.js";
import { nightlyStore } from "../anchor/routine-support.js";
import { bundlesAt, newStore, sizeOf, verdictOn } from "../anchor/support.js";
import { recovered, texts } from "../keys/support.js";
import { memseal } from "../support/commands.js";
import { filesUnder, tempDir } from "../support/files.js";
import { withDatabase } from "../support/memory.js";

const statuses = ({ steps }) => Object.fromEntries(steps.map(({ step, status }) => [step, status]));

/** A store that has been anchored and backed up once, and has an old event. */
async function setUp(options) {
  const [store, to, away] = [await nightlyStore(options), tempDir(), tempDir()];
  const [data, keys] = [join(away, "data"), join(away, "safe", "keys")];
  await store.memory.remember("Ann came by", { kind: "event" });
  await store.l3.anchor({ to });
  await store.memory.keys.backup(data, { keysTo: keys });
  store.clock.advanceDays(40);
  return { ...store, to, away, data, keys };
}

test("a night erases what is due before its backup, and anchors all that it wrote", async () => {
  const { memory, to, away, data, keys, key, passphrase } = await setUp();
  await memory.log("Bob asked about the bees");
  const everything = async () => [await memory.checkpoint(), filesUnder(to), filesUnder(away)];
  const before = await everything();
  const dry = await memory.upkeep({ retentionDays: 30, dryRun: true });
  expect(dry.steps[2]).toMatchObject({ step: "retention", status: "planned", message: "1 record due." });
  expect(await everything()).toEqual(before);

  const { ok, steps } = await memory.upkeep({ retentionDays: 30 });
  expect([ok, steps.filter(({ status }) => status !== "done").map(({ step }) => step)]).toEqual([true, ["shred"]]);
  expect(await verdictOn(to, key)).toMatchObject({
    exit: 0,
    checked: { entries: await sizeOf(memory), tombstones: 1 },
  });
  const again = await recovered({ data, keys, passphrase });
  expect(again.result).toMatchObject({ fromAnchors: 0, forgotten: [] });
  expect(await texts(again.memory)).toContain("Bob asked about the bees");
  expect(await texts(again.memory)).not.toContain("Ann came by");
});

test("with nothing set up, it forgets nothing and destroys no key", async () => {
  const folder = tempDir();
  const { memory, clock } = await nightlyStore({ keyProvider: `file:${folder}`, keyring: undefined });
  await memory.remember("Ann came by", { kind: "event" });
  clock.advanceDays(90);
  const before = [await memory.checkpoint(), filesUnder(folder)];
  const skipped = { retention: "skipped", shred: "skipped", backup: "skipped", anchor: "skipped" };
  expect(statuses(await memory.upkeep())).toMatchObject(skipped);
  expect([await memory.checkpoint(), filesUnder(folder)]).toEqual(before);

  await memory.keys.shred({ keepDays: 0 });
  expect((await memory.upkeep()).steps[4]).toMatchObject({ status: "done", message: "1 epoch destroyed, and 0 kept." });
  await expect(memory.as({ agent: "helper" }).upkeep()).rejects.toMatchObject({ code: "owner_only" });
});

test("a backup's disk that is away gets no key part, and the log is anchored all the same", async () => {
  const { memory, to, away, data, keys } = await setUp();
  renameSync(join(away, "safe"), join(away, "unmounted"));
  mkdirSync(join(away, "safe"));
  for (const options of [{}, { backup: data, keysTo: keys }]) {
    const result = await memory.upkeep(options);
    expect([result.ok, statuses(result)]).toMatchObject([false, { backup: "failed", anchor: "done" }]);
  }
  expect([existsSync(keys), bundlesAt(to).length]).toEqual([false, 3]);
});

test("a damaged store keeps its last good key part", async () => {
  const { memory, path, keys } = await setUp();
  const before = readFileSync(keys);
  withDatabase(path, (database) => database.exec("UPDATE bodies SET data = zeroblob(length(data)) WHERE seq = 2"));
  expect(statuses(await memory.upkeep())).toMatchObject({ verify: "failed", backup: "skipped", anchor: "done" });
  expect(readFileSync(keys)).toEqual(before);
});

const ODD = `a b%c'd"e\\%f\\\\g$HOME\`h\`;é`;

/** What cron gives the shell. Debian's also halves two backslashes. */
function asCronReads(line) {
  const command = line.split(" ").slice(5).join(" ");
  expect(command.replace(/\\./g, "")).not.toContain("%");
  return command.replace(/\\(.)/g, (pair, next) => (next === "%" || next === "\\" ? next : pair));
}

test("a timer's words stay text, and one with a line break is refused", () => {
  const nightly = { words: ["printf", "%s", ODD], hour: 3, minute: 5, notes: [] };
  const line = timerText("cron", nightly).split("\n").at(-1);
  expect(execFileSync("sh", ["-c", asCronReads(line)], { encoding: "utf8" })).toBe(ODD);
  expect(timerText("systemd", nightly)).toContain(
    `ExecStart=printf "%%s" "a b%%c'd\\"e\\\\%%f\\\\\\\\g$$HOME\`h\`;é"\n`,
  );
  expect(() => timerText("cron", { ...nightly, words: ["a\n* * * * * b"] })).toThrow(/line break/);
});

test("the line that `upkeep --timer cron` prints does the night's work with no environment, and holds no secret", async () => {
  const [{ l3, path }, to] = [await newStore(), tempDir()];
  const dir = join(path, "..");
  await l3.anchor({ to });
  const args = ["upkeep", "--db", "memory.db", "--backup", ODD, "--keys-to", "keys", "--no-sleep", "--timer", "cron"];
  const secrets = ["--passphrase-command", "echo sesame"];
  const { stdout } = await memseal([...args, ...secrets, "--at", "4:30"], {
    cwd: dir,
    env: { MEMSEAL_PASSPHRASE: "sesame" },
  });
  expect(stdout).not.toContain("sesame");
  const line = stdout.trimEnd().split("\n").at(-1);
  expect(line).toMatch(/^30 4 \* \* \* /);
  const said = execFileSync("/bin/sh", ["-c", asCronReads(line)], {
    env: {},
    cwd: "/",
    encoding: "utf8",
    stdio: "pipe",
  });
  expect(said).toMatch(/skipped +sleep.*done +backup.*done +anchor +1 of 1 destination/s);
  expect([filesUnder(join(dir, ODD)).size, bundlesAt(to).length]).toEqual([1, 2]);

  renameSync(to, `${to}-unmounted`);
  const failed = await memseal(["upkeep", "--db", path, "--json"]);
  renameSync(`${to}-unmounted`, to);
  expect([failed.status, statuses(failed.json())]).toMatchObject([3, { backup: "done", anchor: "failed" }]);
});
