// What a thread may read, write and reach. Commands and file tools answer to the same policy.
import { basename, dirname, join, sep } from "node:path";
import type { Config, HostFilter } from "../config/config.ts";
import { memoryPaths, usesMemories } from "../config/memories.ts";
import { UserError } from "../host/errors.ts";
import type { Host } from "../host/host.ts";
import { ancestors, isInside, pathKey, resolveLinks } from "../host/paths.ts";
import type { Permissions } from "../protocol/questions.ts";
import {
  AccessMap,
  entryAt,
  linksOnTheWayTo,
  type PathPolicy,
  PROTECTED_NAMES,
  protectedIn,
  realPathOf,
} from "./access-map.ts";
import { DeniedFiles } from "./denied-files.ts";
import { type Access, EVERYWHERE, type Grant, requiredDenials, resolveProfile } from "./profile.ts";

export interface SandboxPolicy extends PathPolicy {
  /** Full access: there is no sandbox at all. */
  unrestricted: boolean;
  /** Commands share the machine's network. Otherwise they have only their thread's loopback. */
  network: boolean;
  /** The hosts that commands reach from their loopback, through the proxy. */
  proxy?: HostFilter;
  /** The writable roots, with links resolved. Parts of them are read-only: ask `accessTo`. */
  writableRoots: string[];
  /** codEx's own package, which no command can change, wherever it lies. */
  ownPackage?: string;
  /** An administrator has hidden files, so neither a rule nor an approval takes anything out of the sandbox. */
  binding?: boolean;
  /** The profile or an administrator keeps something from being read. */
  limitsReading?: boolean;
  /** The person has given full access, and only Plan mode confines commands. */
  narrowsFullAccess?: boolean;
}

/** The parts of $CODEX_HOME that commands read or run. The rest is hidden. */
const SHARED_IN_CODEX_HOME = ["skills", "plugins", "packages", "worktrees", "AGENTS.md"];
/** These files may be links to elsewhere, such as a repository of dotfiles. */
const SECRETS_IN_CODEX_HOME = ["auth.json", "provider-keys.json", ".credentials.json", ".env"];
const CONTROLS_IN_CODEX_HOME = ["config.toml", "hooks.json", "rules"];

/** Where long outputs and generated images are saved for commands. Commands see only what was saved in their folder and profile. */
export function toolOutputsFolder({ cwd, permissionProfile }: Config, { codexHome }: Host): string {
  // The built-in profiles all read the same files.
  const reader = JSON.stringify([cwd, permissionProfile.startsWith(":") ? "" : permissionProfile]);
  return join(codexHome, "tool_outputs", Bun.SHA256.hash(reader, "hex").slice(0, 12));
}

/** Commands read the memories, and add notes to them if the profile lets them write anything that lasts. */
function memoryGrants(config: Config, codexHome: string, granted: Grant[]): Grant[] {
  if (!usesMemories(config)) return [];
  const { root, notes } = memoryPaths(codexHome);
  const writes = granted.some(({ access, temporary }) => access === "write" && !temporary);
  return [
    { path: root, access: "read" },
    { path: realPathOf(notes), access: writes ? "write" : "read" },
  ];
}

function writablePaths(grants: Grant[]): string[] {
  return [...new Set(grants.filter(({ access }) => access === "write").map(({ path }) => path))];
}

/** Writable roots are resolved once, so that no link made later can move them. */
function fixWritableRoots(grants: Grant[]): Grant[] {
  const roots = grants.filter(({ access }) => access === "write").map(({ path }) => realPathOf(path));
  return grants.map((grant) => {
    if (grant.access !== "write") return grant;
    const path = realPathOf(grant.path);
    const link = linksOnTheWayTo(grant.path).find((link) => roots.some((root) => isInside(link, root)));
    if (link && !roots.some((root) => root !== path && isInside(path, root))) {
      throw new UserError(
        `The writable root ${grant.path} leads through ${link}, a link that commands could have made. ` +
          `If ${path} is what you mean, name that instead.`,
      );
    }
    return { ...grant, path };
  });
}

/** `wanted` folders, whose links are resolved, are readable unless the user or an administrator has hidden them. */
export function sandboxPolicy(config: Config, host: Host, wanted: string[] = []): SandboxPolicy {
  if (config.permissionProfile === ":danger-full-access") {
    return { unrestricted: true, network: true, writableRoots: [], grants: [], limits: [] };
  }
  const profile = resolveProfile(config.permissionProfile, config, host);
  const codexHome = resolveLinks(host.codexHome);
  const ownPackage = resolveLinks(join(host.executable, "../.."));
  const isOwn = (path: string) =>
    isInside(path, ownPackage) ||
    (isInside(path, codexHome) && !isInside(join(path, ".."), join(codexHome, "worktrees")));
  const inCodexHome = (names: string[], access: Access) =>
    names.map((name) => ({ path: join(codexHome, name), access }));
  const denials = requiredDenials(config, host);
  const isDenied = (path: string) =>
    denials.some((denial) => !denial.glob && isInside(resolveLinks(path), resolveLinks(denial.path)));
  const shared: Grant[] = [
    ...inCodexHome(SHARED_IN_CODEX_HOME, "read"),
    { path: toolOutputsFolder(config, { ...host, codexHome }), access: "read" },
    ...memoryGrants(config, codexHome, profile.grants).filter(({ path }) => !isDenied(path)),
  ];
  const isDecided = (path: string) =>
    path === codexHome ||
    isDenied(path) ||
    (isInside(path, codexHome) ? shared : profile.grants).some((grant) => !grant.glob && isInside(path, grant.path));
  const grants: Grant[] = [
    ...fixWritableRoots(profile.grants).filter(
      ({ path, access }) => !isDenied(path) && (access !== "write" || !isOwn(path)),
    ),
    ...denials,
    // A command gets its own /dev and /proc, and never sees the machine's.
    ...(host.platform === "win32" ? [] : ["/dev", "/proc"]).map((path): Grant => ({ path, access: "deny" })),
    { path: ownPackage, access: "read" },
    { path: host.codexHome, access: "deny" },
    ...shared,
    ...wanted.filter((path) => !isDecided(path)).map((path): Grant => ({ path, access: "read" })),
  ];
  return {
    unrestricted: false,
    network: profile.network && !config.hostFilter,
    proxy: profile.network ? config.hostFilter : undefined,
    // The folder for notes is no part of the work, so it is neither shown as a root nor taken into snapshots.
    writableRoots: writablePaths(grants.filter((grant) => !shared.includes(grant))),
    ownPackage,
    binding: denials.length > 0,
    limitsReading:
      [...profile.grants, ...denials].some(({ access }) => access === "deny") ||
      !profile.grants.some(({ path }) => path === EVERYWHERE),
    grants,
    limits: [
      ...inCodexHome(SECRETS_IN_CODEX_HOME, "deny"),
      ...inCodexHome(CONTROLS_IN_CODEX_HOME, "read"),
      ...(host.guarded ?? []).map((path): Grant => ({ path, access: "deny" })),
    ],
  };
}

/** The thread's policy for Plan mode: only temporary folders stay writable. */
export function planningPolicy(config: Config, host: Host, wanted: string[]): SandboxPolicy {
  const narrowsFullAccess = config.permissionProfile === ":danger-full-access";
  const usual = sandboxPolicy(
    narrowsFullAccess ? { ...config, permissionProfile: ":workspace" } : config,
    host,
    wanted,
  );
  return { ...withoutWrites(usual, config), network: usual.network || narrowsFullAccess, narrowsFullAccess };
}

/** Returns a sandbox in which only temporary folders stay writable. */
export function withoutWrites(usual: SandboxPolicy, config: Config): SandboxPolicy {
  // The project may itself lie in a temporary folder.
  const project = [config.projectRoot, ...config.workspaceRoots].map(realPathOf);
  const closed = project.filter((path) => accessTo(usual, path) === "write");
  const grants = [
    ...usual.grants.map((grant): Grant => {
      const staysWritable = grant.temporary && !closed.includes(grant.path);
      return grant.access === "write" && !staysWritable ? { ...grant, access: "read" } : grant;
    }),
    ...closed.map((path): Grant => ({ path, access: "read" })),
  ];
  return { ...usual, grants, writableRoots: writablePaths(grants) };
}

/** Whether a command that runs under `policy` can write or reach something that `other` forbids. */
export function isWiderThan(policy: SandboxPolicy | undefined, other: SandboxPolicy): boolean {
  if (other.unrestricted) return false;
  if (!policy || policy.unrestricted || (policy.network && !other.network)) return true;
  if (policy.proxy && !other.proxy && !other.network) return true;
  return policy.writableRoots.some((root) => accessTo(other, root) !== "write");
}

/** Adds what a person has granted to `policy`. Whatever the policy hides or protects stays so. */
export function widen(
  policy: SandboxPolicy,
  { write, network }: Permissions,
  config: Config,
  host: Host,
): SandboxPolicy {
  if (policy.unrestricted || config.isProfileBinding) return policy;
  // A grant may lie above the project, whose own protected folders it must not open.
  const repositories = config.workspaceRoots.flatMap(ancestors).filter((path) => entryAt(join(path, ".git")));
  const kept = [...config.workspaceRoots, ...repositories]
    .flatMap((path) => protectedIn({ path, access: "write" }))
    .filter((path) => !policy.writableRoots.includes(path))
    .map((path): Grant => ({ path, access: "read" }));
  const ofRoots = policy.grants.filter(({ access }) => access === "write").flatMap(protectedIn);
  const closed = [
    ...[...kept, ...policy.limits].map(({ path }) => path),
    ...policy.grants.filter(({ access, glob }) => access === "deny" && !glob).map(({ path }) => path),
    ...SHARED_IN_CODEX_HOME.map((name) => join(host.codexHome, name)),
    ...ofRoots,
    policy.ownPackage ?? [],
  ]
    .flat()
    .map(realPathOf);
  const isOpen = (path: string) =>
    dirname(path) !== path &&
    !closed.some((each) => isInside(path, each)) &&
    !ancestors(pathKey(path)).some((each) => PROTECTED_NAMES.includes(basename(each)));
  const roots = write.filter(isOpen);
  return {
    ...policy,
    network: policy.network || (network && !config.hostFilter?.isRequired),
    writableRoots: [...new Set([...policy.writableRoots, ...roots])],
    grants: [...policy.grants, ...roots.map((path): Grant => ({ path, access: "write" }))],
    limits: [...policy.limits, ...kept],
  };
}

function matchesDenyGlob({ grants }: SandboxPolicy, realPath: string): boolean {
  return grants.some(({ path, glob }) => {
    if (!glob) return false;
    const folder = join(pathKey(resolveLinks(path)), "/");
    const pattern = new Bun.Glob(pathKey(glob).replaceAll(sep, "/"));
    const isMatch = (each: string) => pattern.match(each.slice(folder.length).replaceAll(sep, "/"));
    return ancestors(pathKey(realPath)).some((each) => each.startsWith(folder) && isMatch(each));
  });
}

/** What the policy says of a path whose links are resolved, without searching the disk. The path need not exist. */
export function accessTo(policy: SandboxPolicy, realPath: string): Access {
  if (policy.unrestricted) return "write";
  return matchesDenyGlob(policy, realPath) ? "deny" : new AccessMap(policy).at(realPath);
}

/**
 * What a sandboxed command could do with each path right now, for the file tools. Unlike `accessTo`, this knows nested
 * repositories, and the files that denied links lead to. It searches once, however many paths it is asked about.
 */
export function fileAccess(policy: SandboxPolicy, host: Host): (realPath: string) => Access {
  if (policy.unrestricted) return () => "write";
  const map = new AccessMap(policy).hide(host.instances.of(DeniedFiles).find(policy.grants));
  return (realPath) =>
    matchesDenyGlob(policy, realPath) ? "deny" : map.protectRepositories(ancestors(dirname(realPath))).at(realPath);
}
