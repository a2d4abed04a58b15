// Keeping a tool's output within a budget of tokens, which are estimated from bytes.

export const BYTES_PER_TOKEN = 4;

export function estimateTokens(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);
}

/** Keeps the head and the tail, where commands say what they are doing and how it ended. */
export function truncateMiddle(text: string, maxTokens: number): string {
  if (estimateTokens(text) <= maxTokens) return text;
  const bytes = Buffer.from(text);
  const half = Math.floor((maxTokens * BYTES_PER_TOKEN) / 2);
  const head = bytes.toString("utf8", 0, half).replace(/\ufffd$/, "");
  const tail = bytes.toString("utf8", bytes.length - half).replace(/^\ufffd{1,3}/, "");
  return `${head}\n…${estimateTokens(text) - maxTokens} tokens truncated…\n${tail}`;
}
