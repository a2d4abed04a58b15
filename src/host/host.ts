// The machine as an argument: main.ts reads it from the process once, and everything else is handed it.
import { homedir } from "node:os";
import { join, resolve, win32 } from "node:path";
import { parseEnv } from "node:util";
import { readDocumentIfPresent } from "./documents.ts";
import { Instances } from "./instances.ts";
import { caseless } from "./windows/environment.ts";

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
  /** Files that give control of this process, such as a server's socket or token. No sandboxed command reaches them. */
  guarded?: string[];
  /** The objects that last as long as the process. Every copy of this host shares them. */
  instances: Instances;
}

function conventions(platform: NodeJS.Platform, env: Env): Pick<Host, "home" | "systemConfigDir"> {
  if (platform !== "win32") return { home: env.HOME || homedir(), systemConfigDir: "/etc/codex" };
  // Git Bash sets HOME and PowerShell does not, and both must find the same .codex.
  const { USERPROFILE, ProgramData = "C:\\ProgramData" } = env;
  return { home: USERPROFILE || homedir(), systemConfigDir: win32.join(ProgramData, "OpenAI", "Codex") };
}

export function describeHost(facts: Pick<Host, "platform" | "env" | "cwd" | "executable">): Host {
  const named = (env: Env) => (facts.platform === "win32" ? caseless(env) : env);
  const given = named(facts.env);
  const { home, systemConfigDir } = conventions(facts.platform, given);
  const codexHome = resolve(facts.cwd, given.CODEX_HOME || join(home, ".codex"));
  // A password manager may serve it through a pipe, to keep its secrets off the disk.
  const dotenv = Object.entries(parseEnv(readDocumentIfPresent(join(codexHome, ".env"), { mayBePipe: true }) ?? ""));
  const env = named({ ...given, ...Object.fromEntries(dotenv.filter(([name]) => !/^CODEX_/i.test(name))) });
  return { ...facts, env, home, codexHome, systemConfigDir, instances: new Instances() };
}

/** Where codEx looks for the system's programs. The person's PATH may lead through a folder that the model can write to. */
export const SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin:/run/current-system/sw/bin";

/** The user's own settings. */
export const userConfigFile = (codexHome: string): string => join(codexHome, "config.toml");
