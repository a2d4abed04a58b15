// Where Codex keeps its databases: in its home, unless `sqlite_home` or a variable has moved them.
import { resolve } from "node:path";
import type { Host } from "../host/host.ts";
import { expandHome } from "../host/paths.ts";
import type { Config } from "./config.ts";

export function codexDatabaseFolders({ codexHome, home, env }: Host, { layers }: Config): string[] {
  const configured = [...layers.map(({ values }) => values.sqlite_home), env.CODEX_SQLITE_HOME];
  const moved = configured.flatMap((path) =>
    typeof path === "string" ? resolve(codexHome, expandHome(path, home)) : [],
  );
  return [...new Set([codexHome, ...moved])];
}
