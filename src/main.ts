// The entry point. It loads as little as it can: each command's code is imported only when that command runs.
import { VERSION_TEXT } from "./host/identity.ts";

const args = process.argv.slice(2);

if (args.length === 1 && args[0] === "--version") {
  console.log(VERSION_TEXT);
} else if (args.length === 1 && args[0] === "code-mode-host") {
  // A turn's first script waits for this child, which needs no flags and no home.
  await (await import("./tools/code-mode/serve.ts")).serveScripts(Bun.stdin.stream(), 1);
  process.exit(0);
} else {
  const [{ runCli }, { describeHost }] = await Promise.all([import("./cli/root.ts"), import("./host/host.ts")]);
  process.exit(
    await runCli(args, () => {
      const { platform, env, execPath: executable } = process;
      const host = describeHost({ platform, env, cwd: process.cwd(), executable });
      // Bun's fetch reads its proxy from the process's own environment, and $CODEX_HOME/.env may name one.
      for (const [name, value] of Object.entries(host.env)) if (env[name] !== value) env[name] = value;
      return host;
    }),
  );
}
