// Splits a stream into lines, in time that grows no faster than the stream.
import { UserError } from "./errors.ts";

/** Yields each finished line. A line of over `maxMb` is an error. */
export async function* readLines(
  stream: AsyncIterable<Uint8Array>,
  maxMb = Number.POSITIVE_INFINITY,
): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  let unfinished = "";
  for await (const chunk of stream) {
    const lines = decoder.decode(chunk, { stream: true }).split("\n");
    lines[0] = unfinished + lines[0];
    if (lines[0].length > maxMb * 2 ** 20)
      throw new UserError(`It sent a line of over ${maxMb} MB, which is the limit.`);
    unfinished = lines.pop() ?? "";
    yield* lines;
  }
}
