// Who this program is. The version is that of the Codex release that it matches.
import { version } from "../../package.json";

interface BuildStamp {
  /** Where releases are published, if the build knew. */
  repository?: string;
  /** The SHA-256 of each program that was packaged with this executable, by its name. */
  digests?: Record<string, string>;
}

/** build.ts defines the stamp, so it is absent when the source runs directly. */
declare const BUILD_STAMP: BuildStamp | undefined;

export const VERSION: string = version;
export const STAMP: BuildStamp = typeof BUILD_STAMP === "undefined" ? {} : BUILD_STAMP;
/** Programs that launch Codex look for the second line. */
export const VERSION_TEXT: string = `codEx ${VERSION} (codEx fork${STAMP.repository ? `, ${STAMP.repository}` : ""})\nCompatible with codex-cli ${VERSION}`;

/** The name that a provider is told when no client has given its own. */
export const ORIGINATOR = "codex_cli_rs";
