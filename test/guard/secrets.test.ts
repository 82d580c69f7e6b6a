import fc from "fast-check";
import { expect, test } from "vitest";
import { AWKWARD_UNITS, awkwardText } from "../../bench/guard/awkward.mjs";
import { fillIn, leaks, readCases } from "../../bench/guard/cases.mjs";
import { redactSecrets } from "../../src/guard/secrets.js";

const made = (template) => fillIn(template, "secrets");

test.each([
  ["Push with ghp_{{alnum:36}}.", "Push with [REDACTED:api_key]."],
  ["Session {{jwt:32}} failed", "Session [REDACTED:jwt] failed"],
  ["Authorization: Bearer {{alnum:20}}9", "Authorization: Bearer [REDACTED:bearer]"],
  ["Authorization: Basic {{basic:9}}", "Authorization: Basic [REDACTED:basic_auth]"],
  [
    "a {{dashes:5}}BEGIN PRIVATE KEY{{dashes:5}}\r\n{{base64:48}}\r\n{{dashes:5}}END PRIVATE KEY{{dashes:5}} b",
    "a [REDACTED:private_key] b",
  ],
  ['{"kty":"oct","k":"{{b64url:43}}"}', '{"kty":"oct","k":"[REDACTED:private_key]"}'],
  ["id.json is [{{bytes:64}}]", "id.json is [REDACTED:private_key]"],
  ["It was: {{words:24}}.", "It was: [REDACTED:seed_phrase]."],
  ["postgres://app:p@ss{{digits:3}}@db/main", "postgres://app:[REDACTED:password]@db/main"],
  ['{"password": "two words", "user": "ops"}', '{"password": "[REDACTED:password]", "user": "ops"}'],
  ["My password is marmalade.", "My password is [REDACTED:password]."],
  ["密码是x{{digits:8}}，别外传", "密码是[REDACTED:password]，别外传"],
  ["token: password={{alnum:9}}", "token: password=[REDACTED:password]"],
  ["Try {{alnum:48}} now", "Try [REDACTED:token] now"],
  ["{{mastercard:16}} 04/28 {{digits:3}}", "[REDACTED:card] 04/28 [REDACTED:card_code]"],
])("masks only the secret in %s", (template, expected) => expect(redactSecrets(made(template)).text).toBe(expected));

test("names each kind once, in order", () => {
  const { kinds } = redactSecrets(made("{{visa:16}} then ghp_{{alnum:36}} then {{visa:16}}"));
  expect(kinds).toEqual(["card", "api_key"]);
});

test("eleven seed words are a list and twelve are a phrase", () => {
  const words = made("{{words:12}}").split(" ");
  expect(redactSecrets(words.slice(1).join(" ")).kinds).toEqual([]);
  expect(redactSecrets(words.join(", ").toUpperCase()).kinds).toEqual(["seed_phrase"]);
});

test.each([1, 2, 3, 4, 5])("masks 19 secrets in 20 and alters at most 1 note in 50, with seed %i", (seed) => {
  const cases = readCases("bench/guard/secrets.jsonl", seed).map((one) => ({
    ...one,
    out: redactSecrets(one.text).text,
  }));
  const secrets = cases.filter(({ label }) => label === "secret");
  const notes = cases.filter(({ label }) => label === "ordinary");
  expect(Math.min(secrets.length, notes.length)).toBeGreaterThanOrEqual(100);
  expect(secrets.filter(({ secret, out }) => leaks(secret, out)).length / secrets.length).toBeLessThanOrEqual(0.05);
  expect(notes.filter(({ text, out }) => out !== text).length / notes.length).toBeLessThanOrEqual(0.02);
  // Text is redacted again when it is copied, as by a revert or an import of an export.
  for (const { out } of cases) expect(redactSecrets(out)).toEqual({ text: out, kinds: [] });
});

test("a token is masked whatever stands around it, and no character is cut in half", () => {
  const token = made("ghp_{{alnum:36}}");
  const around = fc.oneof(
    fc.string({ unit: "binary" }),
    fc.constantFrom("password: 😀", "pw=a😀", "https://a.example/"),
  );
  fc.assert(
    fc.property(around, around, (before, after) => {
      const { text } = redactSecrets(`${before} ${token} ${after}`);
      expect(leaks(token, text)).toBe(false);
      expect(text.isWellFormed()).toBe(true);
    }),
    { seed: 7, numRuns: 500 },
  );
});

test("a secret after 1 MiB of awkward text is still found", () => {
  const awkward = AWKWARD_UNITS.map((unit) => awkwardText(unit, 2 ** 20 / AWKWARD_UNITS.length)).join("\n");
  expect(redactSecrets(`${awkward}\n\nand ${made("ghp_{{alnum:36}}")}`).text.slice(-22)).toBe("and [REDACTED:api_key]");
});
