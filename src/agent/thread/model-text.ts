// The one place where a tool's text is made fit for the model: masked, cleaned and cut, in that order, since a cut
// could leave half of a secret that no longer matches.
import type { ThreadLog } from "../../rollout/log.ts";
import { saveToolOutput } from "../../rollout/tool-outputs.ts";
import { terminalText } from "../../shell/terminal-text.ts";
import { cutLines } from "../../tools/cut-lines.ts";
import type { Fitting } from "../../tools/tool.ts";

export class ModelText {
  constructor(
    /** Where whole outputs are saved. The folder depends on the turn's settings. */
    public folder: string,
    private readonly log: ThreadLog,
  ) {}

  /** `limit` is the most that the result may hold, in tokens, apart from the line that says what is missing. */
  fit(
    text: string,
    limit: number,
    { maxTokens = limit, isTerminalOutput, lacksMiddle }: Omit<Fitting, "limit"> = {},
  ): string {
    const { secrets } = this.log;
    const masked = secrets.mask(text);
    const cleaned = isTerminalOutput ? terminalText(masked) : masked;
    // Colour codes in the middle of a secret, as grep puts there, hide it from the first masking.
    const whole = (cleaned === masked ? masked : secrets.mask(cleaned)).toWellFormed();
    return cutLines(whole, Math.max(0, Math.min(maxTokens, limit)), () => this.save(whole, lacksMiddle));
  }

  /** Returns what the model is told of how to get the rest. A thread that is not stored saves nothing. */
  private save(text: string, lacksMiddle = false): string {
    const path = this.log.path && saveToolOutput(this.folder, this.log.meta.id, text);
    if (!path) return "They are not kept: ask for a narrower part.";
    return lacksMiddle
      ? `The output was too large to keep whole. These numbers count its start and its end, which are in ${path}`
      : `The whole text is in ${path}`;
  }
}
