// Memories outlast a thread and reach every later one, so whatever looks like a secret stays out of them.
import { documentHoldsSecret } from "../../extensions/import/secrets.ts";
import type { Secrets } from "../../host/secrets.ts";

const REDACTED = "[redacted]";
const PRIVATE_KEY = /-----BEGIN [A-Z ]{0,30}PRIVATE KEY[\s\S]*?(-----END [A-Z ]{0,40}-----|$)/g;
const NAMED_VALUE =
  /((?:token|secret|passw(?:or)?d|passphrase|(?:api|access|private|secret)[_-]?key)["']?(?: ?[=:] ?| is (?=\S{0,40}\d))|--(?:token|password) |\b(?:Bearer|Authorization: Basic) )("[^"\n]{1,200}"|\S{6,})/gi;

export function redact(text: string, secrets: Secrets): string {
  return secrets
    .mask(text)
    .replace(PRIVATE_KEY, REDACTED)
    .replace(NAMED_VALUE, `$1${REDACTED}`)
    .replace(/\S+/g, (word) => (documentHoldsSecret(word) ? REDACTED : word));
}
