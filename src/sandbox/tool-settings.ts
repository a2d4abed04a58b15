// Settings that make a tool behave in the sandbox as it does outside.
import { basename, join } from "node:path";
import { isFolder, readTextIfPresent } from "../host/files.ts";
import type { Host } from "../host/host.ts";

type Variables = Record<string, string>;

/** Outside Git, Go takes the folder that stands in for `.git` for a broken repository, and refuses to build. */
export function withoutVersionStamps(env: Variables, placeholders: string[], { home }: Host): Variables {
  if (!placeholders.some((path) => basename(path) === ".git" && isFolder(path))) return env;
  // The variable replaces what `go env -w` has saved.
  const saved = readTextIfPresent(env.GOENV || join(env.XDG_CONFIG_HOME || join(home, ".config"), "go/env"));
  const flags = env.GOFLAGS || saved?.match(/^GOFLAGS=(.*)$/m)?.[1] || "";
  return { ...env, GOFLAGS: `-buildvcs=false ${flags}`.trim() };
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
