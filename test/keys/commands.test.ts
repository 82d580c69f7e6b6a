import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { memseal } from "../support/commands.js";
import { tempDir } from "../support/files.js";
import { ALICE, BOB, household, sorted } from "./support.js";

const PASSPHRASE = "Zoë’s café";

async function closedStore(options = {}) {
  const home = await household(options);
  await home.memory.close();
  const run = (args, { env = {}, ...rest } = {}) => memseal([...args, "--db", home.path], { env, ...rest });
  let files = 0;
  const file = (contents) => {
    const path = join(home.away, `file-${files++}`);
    writeFileSync(path, contents);
    return path;
  };
  return { ...home, run, file };
}

test("a recovery from a key part alone names the flags that say where the anchors are", async () => {
  const { keys } = await (await household()).backup();
  const { status, stderr } = await memseal(["recover", "--keys", keys, "--db", join(tempDir(), "memory.db")]);
  expect([status, stderr]).toEqual([2, expect.stringContaining("--from or --network")]);
});

test("an heir with three sheets and a backup follows the sheet, on a machine that never had the memory", async () => {
  const { run, away, dir, folder, keysTo } = await closedStore({ passphrase: PASSPHRASE });
  const owner = { env: { MEMSEAL_PASSPHRASE: PASSPHRASE } };
  const places = ["--out", join(away, "sheets"), "--data-at", folder, "--keys-at", keysTo];
  const split = await run(["legacy", "split", "--shares", "5", "--threshold", "3", ...places, "--json"], owner);
  expect(split.stderr).toContain("A backup is due");
  const { shares, sheets } = split.json();
  expect(shares).toHaveLength(5);
  expect((await run(["backup", folder, "--keys-to", keysTo, "--json"], owner)).json()).toEqual({
    data: expect.stringContaining(folder),
    keys: keysTo,
  });
  rmSync(dir, { recursive: true });

  const home = tempDir();
  const pages = [4, 0, 2].map((index) => readFileSync(sheets[index], "utf8"));
  for (const [index, page] of pages.entries()) {
    const typed = page
      .match(/^MEMSEAL1.*/m)[0]
      .toLowerCase()
      .replaceAll("-", index === 0 ? "\r\n" : " ");
    writeFileSync(join(home, `share-${index + 1}.txt`), typed);
  }
  const [page] = pages;
  const filledIn = (word) => (/^(DATA|KEYS)$/.test(word) ? page.match(new RegExp(`\\(${word}\\): +(.*)`))[1] : word);
  const [recover, list] = [...page.matchAll(/^ {5}memseal (.*)/gm)].map(([, line]) => line.split(" ").map(filledIn));
  const asHeir = (args, env) =>
    memseal(args, { cwd: home, env: { HOME: home, USERPROFILE: home, MEMSEAL_DB: "", ...env } });

  const recovery = await asHeir(recover, { MEMSEAL_NEW_PASSPHRASE: "the heir's own" });
  expect(recovery.status).toBe(0);
  expect(page).toContain(recovery.stdout.match(/Verifier key: (.*)/)[1]);
  const { stdout } = await asHeir(list, { MEMSEAL_PASSPHRASE: "the heir's own" });
  expect(
    stdout
      .trim()
      .split("\n")
      .map((line) => line.split("] ")[1])
      .sort(),
  ).toEqual(sorted(ALICE, BOB));
});

test("a passphrase opens the keyring from a file or a command, however it was saved", async () => {
  const { run, file } = await closedStore({ passphrase: PASSPHRASE });
  const sources = [
    ["--passphrase-file", file(PASSPHRASE)],
    ["--passphrase-file", file(`\ufeff${PASSPHRASE.normalize("NFD")}\r\n\r\n`)],
    ["--passphrase-command", `cat ${file(`${PASSPHRASE}\nlogin: zoe\n`)}`],
  ];
  for (const source of sources) {
    expect(await run(["identity", ...source], { env: { MEMSEAL_PASSPHRASE: "overruled" } })).toMatchObject({
      status: 0,
      stderr: "",
    });
  }
});

test("a bad source of a passphrase or a share is refused before anything changes, and no secret is echoed", async () => {
  const { run, file, path } = await closedStore({ passphrase: PASSPHRASE });
  const keyring = readFileSync(`${path}.key`);
  const secret = "hunter2é";
  const share = `MEMSEAL1${"-HUNTER2".repeat(10)}`;
  const rekey = ["rekey", "--passphrase-file", file(PASSPHRASE)];
  const cases = [
    [2, "not_utf8", [...rekey, "--new-passphrase-file", file(Buffer.from(secret, "latin1"))]],
    [2, "not_utf8", [...rekey, "--new-passphrase-file", file(Buffer.from("\ufeffhunter2", "utf16le"))]],
    [2, "bad_passphrase", [...rekey, "--new-passphrase-file", file(Buffer.from("hunter2", "utf16le"))]],
    [2, "bad_passphrase", [...rekey, "--new-passphrase-file", file(`${secret}\n${secret}\n`)]],
    [2, "new_passphrase_required", rekey],
    [2, "bad_path", ["rekey", "--passphrase-file", secret]],
    [2, "bad_usage", ["rekey", `--passphrase=${secret}`]],
    [1, "passphrase_command_failed", ["rekey", "--passphrase-command", `echo ${secret}; exit 3`]],
    [1, "wrong_passphrase", ["rekey", "--passphrase-file", file(secret)]],
    [2, "share_in_arguments", ["legacy", "combine", share]],
  ];
  for (const [status, code, args] of cases) {
    const result = await run(["--json", ...args]);
    expect([result.status, result.json().error.code]).toEqual([status, code]);
    expect(result.stdout + result.stderr).not.toMatch(/hunter2|café/i);
  }
  expect(readFileSync(`${path}.key`)).toEqual(keyring);
});

test("doctor exits 1 until protect-keys has run, and 3 when it cannot open the store", async () => {
  const { run, file } = await closedStore();
  expect(await run(["doctor"])).toMatchObject({ status: 1, stdout: expect.stringContaining("memseal protect-keys") });
  expect((await run(["protect-keys", "--new-passphrase-file", file(`\ufeff${PASSPHRASE}\r\n`)])).status).toBe(0);
  expect((await run(["doctor"])).status).toBe(3);
  expect((await run(["doctor"], { env: { MEMSEAL_PASSPHRASE: PASSPHRASE } })).status).toBe(0);
});

test("panic needs the full phrase", async () => {
  const { run, path } = await closedStore();
  expect((await run(["panic", "--wipe-local"], { input: "y\n" })).status).toBe(1);
  const result = await run(["panic", "--wipe-local"], { input: "forget everything" });
  expect(result).toMatchObject({ status: 0, stdout: expect.stringContaining("Forgot 4 records and 2 names") });
  expect([existsSync(path), existsSync(`${path}.key`)]).toEqual([false, false]);
});
