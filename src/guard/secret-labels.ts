// Secrets that are known by what stands before them: a label, a header, a flag or a URL's user name.
import { anyOf, joined, type SecretRule } from "./secret-rule.js";

const PASSWORD = anyOf(
  /pass(?:word|wd|phrase|code|wort)|(?<![a-z])(?:pwd|pw|psk)|_pass/,
  /kennwort|wachtwoord|contraseña|mot de passe|senha|hasło|lösenord|şifre|парол[ья]|密码|密碼|パスワード|비밀번호/,
);
const CREDENTIAL = anyOf(
  /(?:api|access|account|secret|private|priv|signing|encryption|master|licen[cs]e|auth|app|client|ssh)[ _-]?key|_key/,
  /secret|token|credentials?|(?<![a-z])(?:auth|sig|sessionid|phpsessid|jsessionid|connect\.sid)/,
  /(?:recovery|backup) (?:code|key)|ключ|токен|密钥|令牌/,
);

// "password for the staging database is", "PASSWORD_PROD =", "password":
const QUALIFIER =
  /(?:_(?!polic|hint|len|min|max|reset|manager|file|path|expir|type|name|url|count|limit)\w{1,24}| (?:for|to|of|on|at|del?|du|für|do|da|от|для)(?: [^\s:=]{1,40}){1,4}?)?/;
const SIGN = /\\?["'`*]{0,2}[ \t]{0,8}(?:=>|:=|[:=：]|は|[是为為는])\*{0,2}[ \t]{0,8}/;
const VERB = /\s(?:is now|is still|is|was|(?:is |was )?(?:set |changed |reset )?to|ist|lautet|es|est|é|è|[-—–]):?\s/;
// Only the inside of a quoted value is masked, so that JSON stays JSON.
const QUOTED =
  /(?<=")(?:[^"\\\n]|\\[^"\n]){1,200}(?=\\?")|(?<=')[^'\n]{1,200}(?=')|(?<=[`“«「])[^`”»」\n]{1,200}(?=[`”»」])/;
const BARE = /(?!\\?["'`“«「])[!-~\u00a1-\u052f]{0,199}[^\s.,;:)\]}"'`\u0530-\uffff]/;
const BARE_TOKEN = /[\w+/~-](?:[\w+/~.%!@#$^*:|-]{0,198}[\w+/~-])?={0,2}/;
const QUOTED_TOKEN = /(?<=["'])[^\s"'\\]{8,200}(?=\\?["'])/;
const AFTER_LABEL = QUALIFIER.source + anyOf(SIGN, VERB, / /);
const OPENING = /(?:\\?["'`“«「])?/;

/** Stand-ins for a secret and pointers to one, which are worth remembering. */
const PLACEHOLDER = joined(
  "",
  "^",
  anyOf(
    /\[REDACTED|\$\{|\$\(|\$[A-Z_]+$|\{\{|<[\w -]+>?$|%\w+%$|[*x•X.]+$/,
    /(?:process\.env|os\.environ|os\.getenv|env|secrets|config|settings|self|this|req|args)[.[(]/,
    /[a-z]{2,8}:\/\/|~?\.{0,2}\/[a-z.]+\/|[A-Z]+(?:_[A-Z]+)+$|[\w.]+\($|(?:your|my)[_-][a-z_-]+$|1Password$/,
    /\w{0,8}Uint8Array|Buffer$/,
  ),
);

// What people say about a password, as opposed to a password that is a plain word.
const REMARK = joined(
  "i",
  "^",
  anyOf(
    /[a-z-]+(?:ed|ing|ly|able|ible|ive)|wrong|(?:in)?correct|(?:in)?valid|weak|strong|long|short|empty|blank|same/,
    /optional|mandatory|(?:in)?secure|safe|fine|good|bad|old|new|unknown|lost|forgotten|hidden|private|secret|set|reset/,
    /none|null|nil|undefined|true|false|yes|no|string|str|text|password|here|there|below|above|different|unique|gone/,
    /important|necessary|enough|temporary|ready|okay|due|stale|bitwarden|keepass|lastpass|keychain|vault|tbd|todo/,
    /falsch|abgelaufen|incorrecta|incorreta|obligatoria|obligatoire|expiré|неверный/,
  ),
  "$",
);

const textAfter = (match: RegExpExecArray) => match.input.slice(match.index + match[0].length).slice(0, 4);
const isPlainWord = (value: string) => /^\p{L}\p{Ll}*(?:[-'’]\p{Ll}+)?$|^\p{Lu}+$/u.test(value);
const isDateOrAmount = (value: string) => /^(?:\d{4}-\d\d-\d\d|\d{1,3}(?:-[a-z]+|\+)?$)/.test(value);

function isPassword(value: string, match: RegExpExecArray): boolean {
  if (PLACEHOLDER.test(value) || REMARK.test(value) || isDateOrAmount(value)) return false;
  const label = match[0].slice(0, -value.length);
  const isQuoted = /["'`“«「]$/.test(label);
  const isAssigned = /=\S/.test(label + value.charAt(0));
  if (isQuoted || isAssigned) return true;
  if (value.length < 4) return false;
  if (!isPlainWord(value)) return true;
  // A plain word is taken for the password only where it ends the clause: "is swordfish." but not "is kept in".
  const endsClause = /^(?:$|[.,;)\r\n，。で]| and)/.test(textAfter(match));
  const followsTo = /\sto\s\S+$/.test(match[0]);
  return endsClause && !followsTo;
}

const NAME_PART = /^(?:[A-Z]?[a-z]{1,15}\d?|[A-Z]{1,10}|[vV]?\d{0,4})$/;

function isCredential(value: string): boolean {
  if (value.length < 8 || PLACEHOLDER.test(value) || isDateOrAmount(value)) return false;
  // A name is made of words and short numbers: `prod/db-password`, `refreshTokenV2`.
  const isName = value.split(/[-_./:]|(?<=[a-z]{2})(?=[A-Z])/).every((part) => NAME_PART.test(part));
  return /\d/.test(value) ? !isName && /[A-Za-z]/.test(value) : value.length >= 16 && !isName;
}

/** "The USDC token is 0x…" gives an address, and "sig: 5Kd…" outside a URL's query a signature. */
function isPublicValue(value: string, match: RegExpExecArray): boolean {
  const before = match.input.slice(Math.max(0, match.index - 16), match.index);
  if (/^sig/i.test(match[0])) return !/[?&]$/.test(before);
  if (/(?:public|pub|primary|foreign|cache|idempotency|partition|sort|page|next)[_ -]?$/i.test(before)) return true;
  return /^token/i.test(match[0]) && /^(?:0x[0-9a-fA-F]{40}|[1-9A-HJ-NP-Za-km-z]{43,44})$/.test(value);
}

function isUserAndPassword(base64: string): boolean {
  const decoded = Buffer.from(base64, "base64").toString("latin1");
  return /^[ -~]*$/.test(decoded) && decoded.includes(":");
}

const isNoPlaceholder = (value: string) => !PLACEHOLDER.test(value);

export const LABELLED_SECRETS: SecretRule[] = [
  {
    kind: "password",
    pattern: /:\/\/[^\s:/@]{0,128}:(?<secret>[^\s/"]{1,200})(?=@[\w[])/g,
    accepts: isNoPlaceholder,
  },
  { kind: "bearer", pattern: /\bbearer[ \t]{1,4}(?<secret>[\w.~+/|-]{7,4096}[\w+/-]={0,2})/gi, accepts: isCredential },
  { kind: "basic_auth", pattern: /\bbasic[ \t]{1,4}(?<secret>[a-z0-9+/]{8,512}={0,2})/gi, accepts: isUserAndPassword },
  {
    kind: "bearer",
    pattern:
      /authorization["']?: ?["']?(?:(?:token|apikey|api-key|key|bot|ssws) )?(?<secret>[\w.~+/-]{8,4096}={0,2})/gi,
    accepts: isCredential,
  },
  {
    kind: "password",
    pattern: joined(
      "g",
      anyOf(
        /curl [^\n]{0,200}?(?<= )(?:-u|--user) ?["']?[^\s:]{1,64}:/,
        /(?:mysql\w{0,5}|mariadb) [^\n]{0,200}?(?<= )-p["']?/,
        /(?:--password|sshpass -p|IDENTIFIED BY|(?:WITH|ENCRYPTED) PASSWORD) ["']?/,
        /<[Pp]assword>/,
      ),
      /(?<secret>[^\s"'<]{3,200})/,
    ),
    accepts: (value) => isNoPlaceholder(value) && !/^(?:flag|option|argument|and|the|for)$/.test(value),
  },
  {
    kind: "password",
    // A passphrase is several words, so it is masked to the end of its sentence.
    pattern: /passphrase(?:[ \t]?[:=]| is:?) (?<secret>[a-z]{2,16}(?: [a-z]{2,16}){2,15})(?=$|[.\r\n])/gi,
    accepts: (words) => !/\b(?:in|on|the|a|an|by|with|for|to|not|too|at|and|as|from|when)\b/i.test(words),
  },
  {
    kind: "password",
    pattern: joined("gi", PASSWORD, QUALIFIER, anyOf(SIGN, VERB), OPENING, `(?<secret>${anyOf(QUOTED, BARE)})`),
    accepts: isPassword,
  },
  {
    kind: "password",
    // With nothing between them, only a word that mixes letters with digits is taken for a password.
    pattern: joined("gi", PASSWORD, " ", OPENING, `(?<secret>${BARE.source})`),
    accepts: (value) => isNoPlaceholder(value) && /^(?=.*\d)(?=.*[a-z]{2})(?!.*:\/\/)(?!\(|\d+-)[^=]{7,}$/i.test(value),
  },
  {
    kind: "secret",
    pattern: joined("gi", CREDENTIAL, AFTER_LABEL, OPENING, `(?<secret>${anyOf(QUOTED_TOKEN, BARE_TOKEN)})`),
    accepts: (value, match) =>
      isCredential(value) && !isPublicValue(value, match) && (value.length >= 20 || /[:=：]|\sis\s/.test(match[0])),
  },
  {
    kind: "pin",
    pattern: joined(
      "g",
      /\b(?:PIN|[Pp]in(?= code| number| is|:))(?: code| number)?/,
      AFTER_LABEL,
      /(?<secret>\d{4,8})\b/,
    ),
  },
  {
    kind: "card_code",
    pattern: joined(
      "gi",
      /\b(?:cv[vc]2?|csc|(?:security|verification) code)/,
      QUALIFIER,
      anyOf(SIGN, VERB, / ?/),
      OPENING,
      /(?<secret>\d{3,4})\b/,
    ),
  },
];
