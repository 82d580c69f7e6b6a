// Each is the start of something that a rule looks for, so that a text of it repeated keeps that rule busy.
export const AWKWARD_UNITS = [
  ...["a", "a ", "a.", "aB3", "1", "1 ", "4111 ", " ", "\n", '"', "[1,", "%41", "x://", "://a:", "://a:b@"],
  ...["password ", "password=", "password for ", 'password:"', "token:", "_key", "bearer ", "basic ", "curl "],
  ...["sk-", "sk-a-", "eyJ", "eyJaaaaaaaaa.", "abandon ", `${"-".repeat(5)}BEGIN PRIVATE KEY${"-".repeat(5)}`],
];

export const awkwardText = (unit, length) => unit.repeat(Math.ceil(length / unit.length)).slice(0, length);
