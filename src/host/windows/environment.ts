// On Windows, the names of variables have no case.

/** Keeps the last entry for each name. `Path` is spelled `PATH`, and a name is found however it is spelled. */
export function caseless<Value>(env: Record<string, Value>): Record<string, Value> {
  const spellings = new Map(Object.keys(env).map((name) => [name.toUpperCase(), name]));
  const entries = [...spellings].map(([key, name]) => [key === "PATH" ? key : name, env[name]]);
  return new Proxy(Object.fromEntries(entries), {
    get(target, name) {
      const key = String(name).toUpperCase();
      return target[name] ?? target[key] ?? target[spellings.get(key) ?? key];
    },
  });
}
