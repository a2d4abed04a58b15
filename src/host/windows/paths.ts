// The many spellings of one path on Windows. Nothing here looks at the disk.
import { win32 } from "node:path";
import { UserError } from "../errors.ts";

/** What the paths that a shell prints are relative to. */
export interface PathSpace {
  cwd: string;
  /** The folders that Git Bash calls `/` and `/tmp`. */
  msys?: { root: string; temp: string };
  /** A share may be named only if one of these lies on it. */
  known: string[];
}

const VERBATIM = /^\\\\\?\\(?:(?=[a-z]:)|(UNC\\))/i;
const MSYS_DRIVE = /^(?:\/cygdrive)?\/([a-z])(?:\/|$)/i;
const DEVICE = /^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[1-9¹²³]) *(\.|$)/i;

/** As NTFS does, this joins only letters that are each other's upper and lower case. */
function foldCase(text: string): string {
  return text.replace(/\p{Lu}/gu, (upper) =>
    upper.toLowerCase().toUpperCase() === upper ? upper.toLowerCase() : upper,
  );
}

function withDrive(path: string): string {
  const plain = path.replace(VERBATIM, (_, share) => (share ? "\\\\" : ""));
  return plain.replace(MSYS_DRIVE, (_, drive: string) => `${drive.toUpperCase()}:\\`);
}

/** The one spelling that all spellings of an absolute path share. */
export function windowsPathKey(path: string): string {
  return foldCase(win32.normalize(withDrive(path))).replace(/(?<=[^:])\\$/, "");
}

function fromMsys(path: string, { root, temp }: NonNullable<PathSpace["msys"]>): string {
  if (/^\/tmp(\/|$)/.test(path)) return win32.join(temp, path.slice("/tmp".length));
  return /^\/(?!\/)/.test(path) ? win32.join(root, path.replace(/^\/bin(?=\/|$)/, "/usr/bin")) : path;
}

/** The file that the shell would mean by `given`. A name that Windows programs would take for another is refused. */
export function nativePath(given: string, { cwd, msys, known }: PathSpace): string {
  const spelled = msys ? fromMsys(withDrive(given), msys) : withDrive(given);
  const { root } = win32.parse(spelled);
  if (/^[a-z]:$/i.test(root)) throw new UserError(`${given} is not a full path. Put a slash after ${root}.`);
  const isKnown = (folder: string) => windowsPathKey(win32.parse(folder).root) === windowsPathKey(root);
  // Even looking at a share would make Windows sign in to that machine.
  if (/^[\\/]{2}/.test(spelled) && ![cwd, ...known].some(isKnown)) {
    throw new UserError(`${given} is a device, or on a network share outside the workspace. Use a command for it.`);
  }
  const isOdd = (name: string) => !/^\.\.?$/.test(name) && (/[<>:"|?*]|[. ]$/.test(name) || DEVICE.test(name));
  const odd = spelled.slice(root.length).split(/[\\/]/).find(isOdd);
  if (odd) throw new UserError(`${given}: Windows does not allow a file to be named "${odd}".`);
  return root ? win32.resolve(cwd, spelled) : spelled;
}
