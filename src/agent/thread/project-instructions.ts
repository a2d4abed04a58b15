// Reads a thread's AGENTS.md files afresh whenever they are asked for. By then its commands may have replaced one with
// a link, or be doing so, and that must not bring the model a file that the sandbox hides from it.
import type { Config } from "../../config/config.ts";
import { type Instructions, loadInstructions } from "../../config/instructions.ts";
import { readStart } from "../../host/documents.ts";
import { UserError } from "../../host/errors.ts";
import type { Host } from "../../host/host.ts";
import { HeldFolders } from "../../patch/folders.ts";
import { accessTo, type SandboxPolicy } from "../../sandbox/policy.ts";

export class ProjectInstructions {
  /** What was found when the settings were loaded. */
  readonly atStart: Instructions;
  private readonly readAtStart = new Set<string>();

  constructor(
    private readonly host: Host,
    private readonly config: Config,
  ) {
    this.atStart = loadInstructions(host, config, (realPath, maxBytes) => {
      this.readAtStart.add(realPath);
      return readStart(realPath, maxBytes);
    });
  }

  /** The files as they are now. */
  load(sandbox: SandboxPolicy): Instructions {
    using folders = new HeldFolders();
    return loadInstructions(this.host, this.config, (realPath, maxBytes) => {
      if (!this.readAtStart.has(realPath) && accessTo(sandbox, realPath) === "deny") {
        throw new UserError(`The sandbox forbids reading ${realPath}.`);
      }
      return readStart(folders.reach(realPath), maxBytes, { followsLink: false });
    });
  }
}
