const pending = [];

/** Runs `action` when the current test ends, latest first. */
export function afterTest(action) {
  pending.push(action);
}

export async function cleanUp() {
  for (const action of pending.splice(0).reverse()) await action();
}
