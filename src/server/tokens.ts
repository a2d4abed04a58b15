// Who may connect over TCP. Any program on the machine can reach a port, so loopback needs a token too.
import { createHash, timingSafeEqual } from "node:crypto";
import { readDocument } from "../host/documents.ts";
import { UserError } from "../host/errors.ts";

export type TokenCheck = (token: string) => boolean | Promise<boolean>;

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

/** Accepts an HS256 JWT that has an expiry. */
export function signedToken(path: string, wanted: { issuer?: string; audience?: string; skew: number }): TokenCheck {
  const secret = Buffer.from(readSecret(path));
  if (secret.length < MIN_SECRET_BYTES) {
    throw new UserError(`The secret in ${path} must be at least ${MIN_SECRET_BYTES} bytes long.`);
  }
  const rules = {
    algorithms: ["HS256"],
    requiredClaims: ["exp"],
    issuer: wanted.issuer || undefined,
    audience: wanted.audience || undefined,
    clockTolerance: wanted.skew,
  };
  return async (token) => {
    const { jwtVerify } = await import("jose/jwt/verify");
    return jwtVerify(token, secret, rules).then(Boolean, () => false);
  };
}
