// Everyday tools under the default sandbox, beside Codex. Usage: npm run bench -- everyday
// Run it as a user other than root, with npm, uv, go, cargo, make and curl on the PATH. It installs the rest.
import { join } from "node:path";
import { $ } from "bun";
import { Box, EXECUTABLE } from "../support/box.ts";
import { cleanUp } from "../support/cleanup.ts";
import { sh } from "../support/model.ts";
import { IS_OFFLINE, startOffline } from "../support/offline.ts";
import { installCodex } from "../support/peers.ts";
import { table } from "./shared/measure.ts";

const python = (name) => `def test_${name}():\n    assert  True\n`;
const POOL = `import concurrent.futures as f, multiprocessing as m
def test_pool():
    with f.ProcessPoolExecutor(2, m.get_context("forkserver")) as pool:
        assert list(pool.map(abs, [-7])) == [7]
`;
const VENV = "uv venv -q && uv pip install -q";

/** `prepare` runs outside the sandbox, with the network. The last of `commands` must exit with 0. */
const TOOLS = {
  "`npm test` with tsx": {
    files: { "package.json": '{"scripts": {"test": "tsx a.ts"}}', "a.ts": "const n: number = 1;\n" },
    prepare: "npm install --silent tsx",
    commands: ["npm test"],
  },
  "`npm ci` from the warm cache": {
    files: { "package.json": "{}" },
    prepare: "npm install --silent is-number && rm -r node_modules",
    commands: ["npm ci --offline && node -e 'require(\"is-number\")'"],
  },
  "pytest with a process pool": {
    files: { "test_pool.py": POOL },
    prepare: `${VENV} pytest`,
    commands: [".venv/bin/pytest -q"],
  },
  "`uv run`": {
    files: {
      "pyproject.toml": '[project]\nname = "app"\nversion = "1"\ndependencies = ["six"]\nrequires-python = ">=3.9"\n',
    },
    prepare: "uv sync -q && rm -r .venv",
    commands: ["uv run python -c 'import six'"],
  },
  "black on a folder": {
    files: { "src/a.py": python("a"), "src/b.py": python("b") },
    prepare: `${VENV} black`,
    commands: [".venv/bin/black src && .venv/bin/black --check src"],
  },
  "`go build`, outside Git": {
    files: { "main.go": 'package main\nimport "github.com/google/uuid"\nfunc main() { println(uuid.NewString()) }\n' },
    prepare: "rm -r .git && go mod init app && go get -modcacherw github.com/google/uuid@v1.6.0",
    commands: ["go build && ./app"],
  },
  "`cargo build`, with a crate to unpack": {
    files: {
      "Cargo.toml": '[package]\nname = "app"\nversion = "0.1.0"\n[dependencies]\nitoa = "1"\n',
      "src/main.rs": "fn main() {}\n",
    },
    prepare: "cargo fetch -q && rm -r ~/.cargo/registry/src",
    commands: ["cargo build --offline"],
  },
  make: { files: { Makefile: "app: app.o\n", "app.c": "int main() {}\n" }, commands: ["make && ./app"] },
  "Vite's dev server, and curl in the next command": {
    files: { "package.json": "{}", "index.html": "<h1>Page</h1>" },
    prepare: "npm install --silent vite@6",
    commands: ["npx vite", "curl -sf --retry 5 --retry-all-errors localhost:5173 | grep Page"],
  },
};

/** Codex contacts its vendor when it starts, so the turn runs where the model is all that can be reached. */
async function works(executable, { files, prepare = "true", commands }) {
  const box = new Box();
  const { HOME, CARGO_HOME, RUSTUP_HOME = join(HOME, ".rustup"), ...inherited } = process.env;
  box.env = { ...inherited, RUSTUP_HOME, ...box.env, PATH: process.env.PATH };
  for (const [name, content] of Object.entries(files)) box.write(name, content);
  await $`bash -c ${prepare}`.cwd(box.workspace).env(box.env).quiet();
  const last = commands.length - 1;
  const replies = commands.map((cmd, index) => [
    sh(cmd, { login: false, yield_time_ms: index < last ? 3000 : 30_000 }),
  ]);
  const turn = JSON.stringify({ executable, replies, env: box.env, cwd: box.workspace, home: box.codexHome });
  const output = await startOffline([import.meta.path, turn], { stdout: "pipe", stderr: "inherit" }).stdout.text();
  await cleanUp();
  if (output.includes("exited with code 0")) return "works";
  console.error(output);
  return "fails";
}

async function runTurn({ executable, replies, env, cwd, home }) {
  const box = new Box({ config: "analytics.enabled = false\nfeatures.plugins = false" });
  box.write(join(home, "config.toml"), box.read(join(box.codexHome, "config.toml")));
  await Object.assign(box, { executable, env }).turn(replies, { cwd, args: ["--skip-git-repo-check"] });
  console.log(box.outputs.at(-1));
  await cleanUp();
}

if (IS_OFFLINE) await runTurn(JSON.parse(process.argv[2]));
else {
  const codex = await installCodex();
  const row = table("Tool", "codEx", "Codex");
  for (const [name, tool] of Object.entries(TOOLS)) row(name, await works(EXECUTABLE, tool), await works(codex, tool));
}
