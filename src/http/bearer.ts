import { createHash, randomBytes, timingSafeEqual } from "node:crypto";
import { badInput } from "../../base/error.js";
import { HttpError } from "./errors.js";

const USABLE_TOKEN = /^[\w.~+/=-]{16,512}$/;

export const newToken = () => randomBytes(32).toString("base64url");

const digestOf = (token: string) => createHash("sha256").update(token).digest();

export function checkTokens(grants: { token: string }[]): void {
  if (!grants.every(({ token }) => USABLE_TOKEN.test(token))) {
    throw badInput("A token needs 16 to 512 letters, digits or any of . _ ~ + / = -", "invalid_token");
  }
  if (new Set(grants.map(({ token }) => token)).size < grants.length) {
    throw badInput("The same token is given twice. Give each role its own.", "invalid_token");
  }
}

/** Returns a function that gives the grant of an `Authorization` header's token, or refuses the request. */
export function authenticator<Grant extends { token: string }>(grants: Grant[]): (header?: string) => Grant {
  checkTokens(grants);
  const known = grants.map((grant) => ({ grant, digest: digestOf(grant.token) }));

  return (header = "") => {
    // Digests have one length and every one is compared, so the time taken tells nothing of any token.
    const offered = digestOf(/^bearer +(\S+)$/i.exec(header)?.[1] ?? "");
    const [match] = known.filter(({ digest }) => timingSafeEqual(digest, offered));
    if (!match) throw new HttpError(401, "unauthorized", "Send a valid token as `Authorization: Bearer TOKEN`.");
    return match.grant;
  };
}
