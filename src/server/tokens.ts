// Who may connect over TCP. Any program on the machine can reach a port, so loopback needs a token too.
import { createHash, createHmac, timingSafeEqual } from "node:crypto";
import * as v from "valibot";
import { readDocument } from "../host/documents.ts";
import { UserError } from "../host/errors.ts";

export type TokenCheck = (token: string) => boolean;

const MIN_SECRET_BYTES = 32;

const sha256 = (text: string): Buffer => createHash("sha256").update(text).digest();

function readSecret(path: string): string {
  const secret = readDocument(path, { mayBePipe: true }).trim();
  if (!secret) throw new UserError(`${path} is empty. Put a long random token in it.`);
  return secret;
}

export function tokenWithDigest(hex: string): TokenCheck {
  if (!/^[0-9a-f]{64}$/i.test(hex)) throw new UserError("--ws-token-sha256 must be 64 hexadecimal digits.");
  return (token) => timingSafeEqual(sha256(token), Buffer.from(hex, "hex"));
}

export function tokenInFile(path: string): TokenCheck {
  return tokenWithDigest(sha256(readSecret(path)).toString("hex"));
}

const Claims = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({
    exp: v.number(),
    nbf: v.optional(v.number(), 0),
    iss: v.optional(v.string()),
    aud: v.optional(v.union([v.string(), v.array(v.string())])),
  }),
);

/** A JWT that expires. It is always checked as HS256, whatever its header says. */
export function signedToken(path: string, wanted: { issuer?: string; audience?: string; skew: number }): TokenCheck {
  const secret = readSecret(path);
  if (Buffer.byteLength(secret) < MIN_SECRET_BYTES) {
    throw new UserError(`The secret in ${path} must be at least ${MIN_SECRET_BYTES} bytes long.`);
  }
  return (token) => {
    const [header, payload = ""] = token.split(".");
    const signed = `${header}.${payload}`;
    const genuine = `${signed}.${createHmac("sha256", secret).update(signed).digest("base64url")}`;
    if (!timingSafeEqual(sha256(token), sha256(genuine))) return false;
    const claims = v.safeParse(Claims, Buffer.from(payload, "base64url").toString());
    if (!claims.success) return false;
    const { exp, nbf, iss, aud } = claims.output;
    const { issuer, audience, skew } = wanted;
    const now = Date.now() / 1000;
    const isCurrent = nbf - skew <= now && now <= exp + skew;
    return isCurrent && (!issuer || iss === issuer) && (!audience || [aud].flat().includes(audience));
  };
}
