// Settings that make a tool behave in the sandbox as it does outside.
import { basename, join } from "node:path";
import { parseEnv } from "node:util";
import { isFolder, readTextIfPresent } from "../host/files.ts";
import type { Host } from "../host/host.ts";

type Variables = Record<string, string>;

/** Returns `env`, with what `go env -w` and `npm config set` have saved in place of the variables that it lacks. */
export function withSavedSettings(env: Variables, home: string): Variables {
  const savedIn = (file: string) => {
    try {
      return parseEnv(readTextIfPresent(file) ?? "");
    } catch {
      // The tool cannot read the file either.
      return {};
    }
  };
  const go = savedIn(env.GOENV || join(env.XDG_CONFIG_HOME || join(home, ".config"), "go/env"));
  const { cache = "" } = savedIn(join(home, ".npmrc"));
  const saved = Object.entries({ ...go, NPM_CONFIG_CACHE: cache.replace(/^(~|\$\{HOME\})\//, () => `${home}/`) });
  return { ...env, ...Object.fromEntries(saved.map(([name, value = ""]) => [name, env[name] || value])) };
}

/** Outside Git, Go takes the folder that stands in for `.git` for a broken repository, and refuses to build. */
export function withoutVersionStamps(env: Variables, placeholders: string[], { home }: Host): Variables {
  if (!placeholders.some((path) => basename(path) === ".git" && isFolder(path))) return env;
  // The variable replaces what `go env -w` has saved.
  return { ...env, GOFLAGS: `-buildvcs=false ${withSavedSettings(env, home).GOFLAGS ?? ""}`.trim() };
}

/** Programs differ in the names that they read. Their own loopback is never reached through the proxy. */
export function proxyVariables(port: number): Variables {
  const http = `http://127.0.0.1:${port}`;
  const direct = "localhost,127.0.0.1,::1,0.0.0.0";
  const values = {
    ...{ http_proxy: http, https_proxy: http, all_proxy: `socks5h://127.0.0.1:${port}`, no_proxy: direct },
    ...{ npm_config_proxy: http, npm_config_https_proxy: http, npm_config_noproxy: direct },
  };
  const inCapitals = Object.entries(values).map(([name, value]) => [name.toUpperCase(), value]);
  const others = { YARN_HTTP_PROXY: http, YARN_HTTPS_PROXY: http, PIP_PROXY: http, CARGO_HTTP_PROXY: http };
  return { ...values, ...Object.fromEntries(inCapitals), ...others, NODE_USE_ENV_PROXY: "1" };
}
