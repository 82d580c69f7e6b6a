import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { memseal } from "../support/commands.js";
import { tempDir } from "../support/files.js";
import { tempMemory } from "../support/memory.js";
import { startViewer } from "./support.js";

test("serves a page that may load nothing external, and its scope's records only for the token", async () => {
  const { memory, path } = await tempMemory();
  await memory.remember("A note of the team", { scope: "team" });
  await memory.remember("A note from elsewhere");
  const { base, token, stop } = await startViewer(path, "--scope", "team");

  for (const [file, type] of Object.entries({
    "": "text/html",
    "main.js": "text/javascript",
    "style.css": "text/css",
  })) {
    const response = await fetch(base + file);
    expect(response.headers.get("content-type")).toBe(`${type}; charset=utf-8`);
    const policy = response.headers.get("content-security-policy");
    expect(policy).toContain("default-src 'none'");
    const allowed = new Set(policy.split("; ").flatMap((directive) => directive.split(" ").slice(1)));
    expect(allowed).toEqual(new Set(["'none'", "'self'", "data:", "'script'"]));
    expect(await response.text()).not.toContain(token);
  }

  const list = (headers) => fetch(`${base}v1/list`, { method: "POST", headers });
  const authorization = `Bearer ${token}`;
  expect((await list({})).status).toBe(401);
  expect((await list({ authorization, origin: "http://localhost:1" })).status).toBe(403);
  expect((await (await list({ authorization })).json()).records).toMatchObject([{ text: "A note of the team" }]);
  expect(await stop()).toBe(0);
});

test("makes no store where there is none", async () => {
  const path = join(tempDir(), "missing.db");
  const { status, stdout } = await memseal(["viewer", "--db", path, "--port", "0"]);
  expect([status, stdout, existsSync(path)]).toEqual([2, "", false]);
});
