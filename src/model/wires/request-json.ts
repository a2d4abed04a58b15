// The JSON that goes to a provider holds no half of a surrogate pair. Providers refuse one, and since it stays in the
// history, they would refuse every later request of the thread.

/** An escaped backslash and a whole pair are matched only to be stepped over. */
const ESCAPE = /\\(?:\\|ud[89ab][\da-f]{2}\\ud[c-f][\da-f]{2}|(ud[89a-f][\da-f]{2}))/gi;
const SURROGATE_ESCAPE = /\\u[dD]/;

export function withoutLoneSurrogates(json: string): string {
  return SURROGATE_ESCAPE.test(json) ? json.replace(ESCAPE, (whole, lone) => (lone ? "\ufffd" : whole)) : json;
}

export function requestJson(body: object): string {
  return withoutLoneSurrogates(JSON.stringify(body));
}
