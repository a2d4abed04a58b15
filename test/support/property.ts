// Property tests are seeded, so that CI is repeatable. PROPERTY_SEED and PROPERTY_TIMES turn them into a longer fuzz.
import fc from "fast-check";

const { PROPERTY_SEED = "1", PROPERTY_TIMES = "1" } = process.env;

export const holds = (property, runs) =>
  fc.assert(property, { seed: Number(PROPERTY_SEED), numRuns: runs * Number(PROPERTY_TIMES) });

/** Text in which the pieces that matter to a parser are as common as all other characters. */
export const textWith = (pieces, constraints = {}) =>
  fc.string({
    unit: fc.oneof(
      { arbitrary: fc.constantFrom(...pieces), weight: 4 },
      fc.string({ unit: "grapheme", minLength: 1, maxLength: 1 }),
    ),
    ...constraints,
  });

/** Undefined if `read` refuses with an error of that class. Any other error fails the test. */
export function unlessRefused(refusal, read) {
  try {
    return read();
  } catch (error) {
    if (error instanceof refusal) return undefined;
    throw error;
  }
}
