// The machine as an argument: main.ts reads it from the process once, and everything else is handed it.
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { parseEnv } from "node:util";
import { readTextIfPresent } from "./files.ts";

export type Env = Record<string, string | undefined>;

export interface Host {
  platform: NodeJS.Platform;
  /** The environment that codEx was started with, joined by $CODEX_HOME/.env. */
  env: Env;
  cwd: string;
  home: string;
  codexHome: string;
  /** Where an administrator's config.toml and requirements.toml live. */
  systemConfigDir: string;
  /** The path of this program. */
  executable: string;
}

export function describeHost(facts: Pick<Host, "platform" | "env" | "cwd" | "executable">): Host {
  const home = facts.env.HOME || homedir();
  const codexHome = resolve(facts.cwd, facts.env.CODEX_HOME || join(home, ".codex"));
  const dotenv = Object.entries(parseEnv(readTextIfPresent(join(codexHome, ".env")) ?? ""));
  const env = { ...facts.env, ...Object.fromEntries(dotenv.filter(([name]) => !/^CODEX_/i.test(name))) };
  return { ...facts, env, home, codexHome, systemConfigDir: "/etc/codex" };
}
