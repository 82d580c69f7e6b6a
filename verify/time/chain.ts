// Whether a token's signer leads to a certificate that the reader gave: docs/formats.md, "Timestamps".
// Revocation is not checked.
import { equalBytes } from "@noble/ciphers/utils.js";
import { BasicConstraints, type Certificate, CertificateChainValidationEngine } from "pkijs";
import {
  allowsUsage,
  EXTENSION,
  engine,
  extensionOf,
  hasStrongKey,
  invalid,
  isSameName,
  isSignedBy,
  isValidAt,
  KEY_USAGE,
  signsStrongHash,
  TIME_STAMPING,
} from "./certificate.js";
import type { Token } from "./token.js";

const ANY_USE = "2.5.29.37.0";

/** False if no chain of signatures leads to a root. Throws if one does, and breaks a rule. */
export async function leadsToRoot({ signer, carried, genTime }: Token, roots: Certificate[]): Promise<boolean> {
  if (!signer) return false;
  const { certificate } = signer;
  // A certificate that was renewed may be there twice, so those that were valid are tried first.
  const current = (among: Certificate[]) => among.filter((one) => isValidAt(one, genTime));
  const isGivenItself = roots.some(({ tbsView }) => equalBytes(tbsView, certificate.tbsView));
  const chain =
    (await shortestChain(certificate, current(carried), current(roots))) ??
    (await shortestChain(certificate, carried, roots)) ??
    (isGivenItself ? [certificate] : undefined);
  if (chain) await checkChain(chain, genTime);
  return chain !== undefined;
}

const isIssuedBy = async (
  { issuer: name, tbsView, signatureValue, signatureAlgorithm }: Certificate,
  by: Certificate,
) => isSameName(name, by.subject) && isSignedBy(by, tbsView, signatureValue, signatureAlgorithm);

/** From the signer up to a root. Each certificate is reached once, so those that sign each other cost no more. */
async function shortestChain(signer: Certificate, carried: Certificate[], roots: Certificate[]) {
  const isOther = ({ tbsView }: Certificate) => !equalBytes(tbsView, signer.tbsView);
  const unreached = new Set([...roots, ...carried].filter(isOther));
  const chains = new Map([[signer, [signer]]]);
  for (const [top, chain] of chains) {
    for (const issuer of unreached) {
      if (!(await isIssuedBy(top, issuer))) continue;
      if (roots.includes(issuer)) return [...chain, issuer];
      unreached.delete(issuer);
      chains.set(issuer, [...chain, issuer]);
    }
  }
  return undefined;
}

async function checkChain(chain: Certificate[], genTime: Date): Promise<void> {
  const rests = (what: string) => invalid(`rests on a certificate that ${what}`);
  const [, ...issuers] = chain;
  if (!chain.every((one) => isValidAt(one, genTime))) throw rests("was not valid at its time");
  if (!chain.every(hasKnownExtensions)) throw rests("repeats an extension, or has a critical one that is not known");
  if (!issuers.every(mayIssue)) throw rests("may not issue it");
  // A root's own signature vouches for nothing.
  const areSignedStrongly = chain.slice(0, -1).every(({ signatureAlgorithm }) => signsStrongHash(signatureAlgorithm));
  if (!areSignedStrongly || !issuers.every(hasStrongKey)) throw rests("has a weak key or signature");
  if (issuers.length > 0 && !(await keepsConstraints(chain, genTime))) throw rests("breaks its issuer's constraints");
}

function hasKnownExtensions({ extensions = [] }: Certificate): boolean {
  const known = Object.values(EXTENSION);
  const isRepeated = new Set(extensions.map(({ extnID }) => extnID)).size < extensions.length;
  return !isRepeated && extensions.every(({ critical, extnID }) => !critical || known.includes(extnID));
}

/** `between` counts the issuers between it and the signer. */
function mayIssue(issuer: Certificate, between: number): boolean {
  const constraints = extensionOf(issuer, EXTENSION.basicConstraints)?.parsedValue;
  if (!(constraints instanceof BasicConstraints && constraints.cA)) return false;
  const isTooDeep = typeof constraints.pathLenConstraint === "number" && between > constraints.pathLenConstraint;
  const uses: string[] = extensionOf(issuer, EXTENSION.extendedKeyUsage)?.parsedValue.keyPurposes ?? [ANY_USE];
  const allowsTime = uses.includes(TIME_STAMPING) || uses.includes(ANY_USE);
  return !isTooDeep && allowsTime && allowsUsage(issuer, KEY_USAGE.keyCertSign);
}

/** The rest of RFC 5280, on names and policies, is left to pkijs. It is shown this one chain, and searches for no other. */
async function keepsConstraints(chain: Certificate[], checkDate: Date): Promise<boolean> {
  const findIssuer = async (certificate: Certificate) => chain.filter((_, at) => chain[at - 1] === certificate);
  const [trustedCerts, certs] = [chain.slice(-1), chain.slice(0, -1).reverse()];
  const validation = new CertificateChainValidationEngine({ trustedCerts, certs, checkDate, findIssuer });
  return (await validation.verify({}, engine)).result;
}
