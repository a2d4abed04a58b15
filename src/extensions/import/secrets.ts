// Recognises what must stay out of a file that may be committed. A doubtful setting counts as a secret.
import { UserError } from "../../host/errors.ts";
import { Secrets } from "../../host/secrets.ts";

const WELL_KNOWN_TOKEN =
  /\b(sk-|sk_live_|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|AKIA|AIza|npm_|hf_|eyJ)(?=[\w-]{0,40}\d)[\w-]{16}|PRIVATE KEY-----/;
const REMOTE_PASSWORD = /:\/\/[^/:@\s]{0,100}:[^@\s$<{]{1,200}@(?!localhost|127\.0\.0\.1)/;
const LONG_ASSIGNED_VALUE = /(token|secret|password|api_?key)["']?\s?[=:]\s?["']?(?=[\w+/-]{0,40}\d)[\w+/-]{16}/i;

const RANDOM_RUN = /(?=[a-z]{0,40}\d)[a-z\d]{20}|[\da-f]{8}(-[\da-f]{4}){3}/i;
const CREDENTIAL_ARGUMENT =
  /(token|secret|passw(or)?d|pwd|key|auth|authorization)["']?[=:]\s*["']?[^\s$"']|-(token|secret|password|pass|key|apikey|auth)\s+["']?[^\s$"']|\b(Bearer|Basic)\s+[^\s$]|:\/\/[^/@\s]{1,300}@/i;

/** Prose and code are full of words such as "token", so only an unmistakable secret counts in them. */
export function documentHoldsSecret(text: string): boolean {
  return [WELL_KNOWN_TOKEN, REMOTE_PASSWORD, LONG_ASSIGNED_VALUE].some((pattern) => pattern.test(text));
}

/** `text` is a command line, a URL or the value of a variable. */
export function settingHoldsSecret(text: string): boolean {
  return documentHoldsSecret(text) || RANDOM_RUN.test(text) || CREDENTIAL_ARGUMENT.test(text);
}

export function isSecretVariable(name: string, value: string): boolean {
  const variable = name.replaceAll("-", "_");
  const secrets = new Secrets("");
  secrets.learn({ [variable]: value });
  return secrets.mask(`${variable}=${value}`) !== `${variable}=${value}` || settingHoldsSecret(value);
}

export const secretRefusal = (what: string, target: string): UserError =>
  new UserError(`${what} is left out: it may hold a secret, and ${target} could be committed.`);
