// Windows has no paths that lead through an open folder. Instead, an open folder cannot be moved from its own path.
import { lstatSync } from "node:fs";
import { UserError } from "../../host/errors.ts";
import { ERROR_ACCESS_DENIED, pin, WindowsError } from "../../host/windows/kernel.ts";

export function pinFolder(owner: DisposableStack, folder: string): void {
  const check = () => {
    if (!lstatSync(folder).isDirectory()) throw new UserError(`${folder} is not a folder.`);
  };
  try {
    pin(owner, folder);
  } catch (error) {
    // One may be allowed through a folder without being allowed to open it. What is pinned below it holds it too.
    if (!(error instanceof WindowsError && error.number === ERROR_ACCESS_DENIED)) {
      check();
      throw error;
    }
  }
  check();
}
