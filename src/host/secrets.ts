// Commands keep the tokens in their environment, but the model and the rollout never get the values: wherever one
// appears in a text, a mask that names its variable takes its place.
import { isAbsolute } from "node:path";
import type { Env } from "./host.ts";

const SECRET_NAME =
  /TOKEN|SECRET|PASSW|PASSPHRASE|CREDENTIAL|KEY(_|$)|(^|_)(PASS|PAT|AUTH|AUTHORIZATION|COOKIE|DSN|WEBHOOK)(_|$)|_PWD$/i;
/** A variable with such a name tells where a secret is, or what it is called. */
const DESCRIBES_SECRET =
  /(?<!WEBHOOK)_(NAME|FILE|PATH|DIR|URL|URI|ENDPOINT|HOST|TYPE|MODE|METHOD|PROVIDER|STORE)$|^GIT_CONFIG_KEY_/i;
const NOT_SECRET = /^(\d{0,7}|true|false|yes|no|on|off|none|null)$/i;
const PASSWORD_IN_URL = /^[a-z][\w+.:-]*:\/\/[^/:@\s]*:([^@\s]+)@/i;

/** A value such as `postgres` is also an ordinary word, and masking that everywhere would spoil what the model reads. */
function isUnmistakable(value: string): boolean {
  if (value.startsWith("-----")) return false;
  return value.length >= 12 || (value.length >= 8 && !/^([A-Z]?[a-z_. -]*|[A-Z_. -]*|\d*)$/.test(value));
}

const isPath = (value: string): boolean => (isAbsolute(value) || value.startsWith("~/")) && !/[+=]|\w{24}/.test(value);

const maskFor = (name: string): string => `<hidden:$${name}>`;

export class Secrets {
  /** Each text that gives a secret away, with what takes its place. */
  private readonly masks = new Map<string, string>();
  private readonly names = new Set<string>();
  private readonly workingFolder: string;
  private pattern: RegExp | undefined;

  /** A value that is part of the path of `workingFolder` is a project's name, whatever its variable is called. */
  constructor(workingFolder: string) {
    this.workingFolder = workingFolder;
  }

  /** `credentials` names the variables that are secret whatever they are called. */
  learn(env: Env, credentials: string[] = []): void {
    for (const [name, given = ""] of Object.entries(env)) {
      const value = given.trim();
      const password = PASSWORD_IN_URL.exec(value)?.[1];
      if (password) this.add(name, password, ":", "@");
      const isSecret = SECRET_NAME.test(name) && !DESCRIBES_SECRET.test(name) && !isPath(value);
      if (!(isSecret || credentials.includes(name)) || NOT_SECRET.test(value)) continue;
      this.add(name, value, `${name}=`, "");
      // A key of several lines is also found line by line, whatever has become of its line endings.
      for (const line of value.split(/\s*\n\s*/)) this.add(name, line, "", "");
    }
  }

  mask(text: string): string {
    if (this.masks.size === 0) return text;
    const longestFirst = () => [...this.masks.keys()].sort((a, b) => b.length - a.length);
    this.pattern ??= new RegExp(longestFirst().map(RegExp.escape).join("|"), "g");
    return text.replace(this.pattern, (found) => this.masks.get(found) ?? found);
  }

  /** Masks every string in a JSON value. What holds no secret is returned as it is. */
  maskAll<T>(value: T): T {
    if (typeof value === "string") return this.mask(value) as T;
    if (typeof value !== "object" || value === null || this.masks.size === 0) return value;
    let copy: T | undefined;
    for (const [key, inner] of Object.entries(value)) {
      const masked: unknown = this.maskAll(inner);
      if (Object.is(masked, inner)) continue;
      copy ??= (Array.isArray(value) ? [...value] : { ...value }) as T;
      Reflect.set(copy as object, key, masked);
    }
    return copy ?? value;
  }

  /** The variable whose mask a text holds. Whoever wrote the text has taken the mask for the value. */
  maskedNameIn(text: string): string | undefined {
    return this.names.values().find((name) => text.includes(maskFor(name)));
  }

  /** A secret that could be mistaken for a word is masked only between `before` and `after`. */
  private add(name: string, secret: string, before: string, after: string): void {
    const isMaskedAnywhere = isUnmistakable(secret) && !this.workingFolder.includes(secret);
    if (!isMaskedAnywhere && !before) return;
    const [head, tail] = isMaskedAnywhere ? ["", ""] : [before, after];
    for (const spelling of [secret, JSON.stringify(secret).slice(1, -1)]) {
      if (this.masks.has(head + spelling + tail)) continue;
      this.masks.set(head + spelling + tail, head + maskFor(name) + tail);
      this.names.add(name);
      this.pattern = undefined;
    }
  }
}
