// Turns a permission profile, built in or from [permissions], into grants on absolute paths.
import { isAbsolute, join, parse, resolve, sep } from "node:path";
import type { Config } from "../config/config.ts";
import { UserError } from "../host/errors.ts";
import type { Host } from "../host/host.ts";
import { isInside } from "../host/paths.ts";

export type Access = "write" | "read" | "deny";

export interface Grant {
  path: string;
  access: Access;
  /** Narrows a denial to what matches below `path`. */
  glob?: string;
  /** A folder for temporary files, which every program on the machine shares. */
  temporary?: boolean;
}

export interface Profile {
  network: boolean;
  grants: Grant[];
}

/** The root, which on Windows stands for every drive. */
export const EVERYWHERE = "/";

const GLOB = /[*?[\]]/;
const SYSTEM_FOLDERS = "/bin /sbin /usr /etc /lib /lib32 /lib64 /nix/store /run/current-system/sw";

function specialPaths(config: Config, host: Host): Record<string, string[]> {
  const { TMPDIR, TEMP, TMP, SystemRoot } = host.env;
  const absolute = (...paths: (string | undefined)[]) =>
    paths.flatMap((path) => (path && isAbsolute(path) ? path : []));
  const system =
    host.platform === "win32"
      ? { ":minimal": absolute(SystemRoot), ":slash_tmp": [], ":tmpdir": absolute(TEMP, TMP) }
      : { ":minimal": SYSTEM_FOLDERS.split(" "), ":slash_tmp": ["/tmp"], ":tmpdir": absolute(TMPDIR) };
  return { ":root": [EVERYWHERE], ":workspace_roots": config.workspaceRoots, ...system };
}

/** The grants for one line of a `filesystem` table: `key`, and the path `below` it. */
function grantsFor(key: string, below: string, access: Access, config: Config, host: Host): Grant[] {
  const fail = (problem: string) =>
    new UserError(`Permission profile "${config.permissionProfile}": "${below === "." ? key : below}" ${problem}.`);
  if (isAbsolute(below) || !isInside(resolve("/base", below), resolve("/base")))
    throw fail(`must be a path inside ${key}`);
  if (key === "~" || key.startsWith("~/")) return grantsBelow([host.home], join(`.${key.slice(1)}`, below));
  if (isAbsolute(key)) return grantsBelow([parse(key).root], join(".", key.slice(parse(key).root.length), below));
  const special = specialPaths(config, host);
  const folders = key.startsWith(":") && special[key];
  if (!folders) throw fail(`must be absolute, start with ~/, or be one of ${Object.keys(special).join(", ")}`);
  return grantsBelow(folders, below);

  function grantsBelow(bases: string[], relative: string): Grant[] {
    const names = relative
      .replaceAll(sep, "/")
      .replace(/(^|\/)\*\*$/, "")
      .split("/");
    const firstGlob = names.findIndex((name) => GLOB.test(name));
    const glob = firstGlob < 0 ? undefined : names.splice(firstGlob).join("/");
    if (glob && access !== "deny") throw fail(`is a glob, which can only be "deny". Name a file or a folder`);
    const temporary = key === ":slash_tmp" || key === ":tmpdir";
    const under = (base: string) =>
      base === EVERYWHERE && join(".", ...names) === "." ? base : resolve(base, ...names);
    return bases.map((base) => ({ path: under(base), access, glob, temporary }));
  }
}

export function requiredDenials(config: Config, host: Host): Grant[] {
  return config.deniedReads.flatMap((path) => grantsFor(path, ".", "deny", config, host));
}

function workspaceProfile(config: Config, host: Host): Profile {
  const options = config.settings.sandbox_workspace_write;
  const writable = [
    ":workspace_roots",
    ...(options.exclude_slash_tmp ? [] : [":slash_tmp"]),
    ...(options.exclude_tmpdir_env_var ? [] : [":tmpdir"]),
  ];
  const grants: Grant[] = [
    { path: EVERYWHERE, access: "read" },
    ...writable.flatMap((key) => grantsFor(key, ".", "write", config, host)),
    ...options.writable_roots.map((path): Grant => ({ path, access: "write" })),
  ];
  return { network: options.network_access, grants };
}

/** `extendedBy` are the profiles that extend this one. */
export function resolveProfile(name: string, config: Config, host: Host, extendedBy: string[] = []): Profile {
  if (name === ":read-only") return { network: false, grants: [{ path: EVERYWHERE, access: "read" }] };
  if (name === ":workspace") return workspaceProfile(config, host);
  if (extendedBy.includes(name)) {
    throw new UserError(`Permission profiles extend each other in a circle: ${[...extendedBy, name].join(", ")}.`);
  }
  const { permissions } = config.settings;
  const table = Object.hasOwn(permissions, name) && permissions[name];
  if (!table) {
    const choices = [":read-only", ":workspace", ...Object.keys(permissions)].join(", ");
    const problem = extendedBy.length
      ? `Permission profile "${extendedBy.at(-1)}" cannot extend`
      : "No permission profile is named";
    throw new UserError(`${problem} "${name}". Choose from: ${choices}.`);
  }
  const parent = table.extends ? resolveProfile(table.extends, config, host, [...extendedBy, name]) : undefined;
  const own = Object.entries(table.filesystem).flatMap(([key, value]) =>
    Object.entries(typeof value === "string" ? { ".": value } : value).flatMap(([below, access]) =>
      grantsFor(key, below, access, config, host),
    ),
  );
  const inherited = parent?.grants.filter(
    (old) => !own.some(({ path, glob }) => path === old.path && glob === old.glob),
  );
  return { network: table.network.enabled ?? parent?.network ?? false, grants: [...(inherited ?? []), ...own] };
}
