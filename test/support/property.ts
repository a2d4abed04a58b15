// Property tests are seeded, so that CI is repeatable. PROPERTY_SEED and PROPERTY_TIMES turn them into a longer fuzz.
import fc from "fast-check";

const { PROPERTY_SEED = "1", PROPERTY_TIMES = "1" } = process.env;

export const holds = (property, runs) =>
  fc.assert(property, { seed: Number(PROPERTY_SEED), numRuns: runs * Number(PROPERTY_TIMES) });
