// Parts a message of Plan mode, as it streams, into its proposed plan and the rest. Codex's clients take them as two items.

const OPENING = "<proposed_plan>";
const CLOSING = "</proposed_plan>";

export interface MessagePiece {
  isPlan: boolean;
  text: string;
}

export class PlanSplitter {
  private isPlan = false;
  private isMidLine = false;
  /** The start of a line that may yet turn out to be a tag. */
  private held = "";

  /** A tag counts only on a line of its own. `isLast` says that the message ends with this text. */
  take(text: string, isLast = false): MessagePiece[] {
    const pieces: MessagePiece[] = [];
    const lines = (this.held + text).match(/[^\n]*\n|[^\n]+/g) ?? [];
    this.held = "";
    for (const line of lines) {
      const tag = this.isPlan ? CLOSING : OPENING;
      const isWhole = isLast || line.endsWith("\n");
      const mayBeTag = !this.isMidLine && (line.trimEnd() === tag || (!isWhole && tag.startsWith(line)));
      if (mayBeTag && isWhole) this.isPlan = !this.isPlan;
      else if (mayBeTag) this.held = line;
      else {
        this.isMidLine = !isWhole;
        const last = pieces.at(-1);
        if (last?.isPlan === this.isPlan) last.text += line;
        else pieces.push({ isPlan: this.isPlan, text: line });
      }
    }
    return pieces;
  }
}

export function splitPlan(message: string): { text: string; plan: string } {
  const pieces = new PlanSplitter().take(message, true);
  const joined = (isPlan: boolean) => pieces.map((piece) => (piece.isPlan === isPlan ? piece.text : "")).join("");
  return { text: joined(false), plan: joined(true) };
}
