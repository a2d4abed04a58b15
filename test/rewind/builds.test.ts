// After a rewind, a project builds and commits as it did before the turn, with real build tools.
import { expect, test } from "bun:test";
import { dirname, join } from "node:path";
import { Box } from "../support/box.ts";
import { sh } from "../support/model.ts";
import { realRepository, restore, rewind } from "../support/rewind.ts";

const TSC = join(import.meta.dir, "../../node_modules/.bin/tsc");
const cargo = Bun.which("cargo");
const PROJECTS = {
  make: {
    files: {
      ".gitignore": "app\n*.o\n",
      Makefile: "app: app.o\n",
      "app.c": '#include <stdio.h>\nint main() { puts("old"); }\n',
    },
    run: "make -s && ./app",
  },
  cargo: {
    files: {
      ".gitignore": "target/\nCargo.lock\n",
      "Cargo.toml": '[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"\n',
      "src/main.rs": 'fn main() { println!("old"); }\n',
    },
    run: "cargo run -q --offline",
  },
  "tsc -b": {
    files: {
      ".gitignore": "out/\n*.tsbuildinfo\n",
      "tsconfig.json":
        '{"compilerOptions": {"composite": true, "outDir": "out", "types": [], "skipLibCheck": true}, "files": ["app.ts"]}',
      "app.ts": 'console.log("old");\n',
    },
    run: `'${TSC}' -b && node out/app.js`,
  },
};

for (const [tool, { files, run }] of Object.entries(PROJECTS)) {
  test.skipIf(tool === "cargo" && !cargo)(
    `${tool}: edit, build, commit, rewind and build gives the old program`,
    async () => {
      const box = new Box();
      const { RUSTUP_HOME = `${process.env.HOME}/.rustup` } = process.env;
      const folders = [cargo, Bun.which("node")].flatMap((program) => (program ? dirname(program) : []));
      const build = `export PATH="${folders.join(":")}:$PATH" RUSTUP_HOME='${RUSTUP_HOME}'; ${run}`;
      for (const [name, content] of Object.entries(files)) box.write(name, content);
      const shell = realRepository(box);
      expect(shell(build)).toBe("old\n");
      const edit = `sed -i s/old/new/ ${Object.keys(files).at(-1)}`;
      const steps = [edit, build, "git commit -qam new"].map((script) => [sh(script, { yield_time_ms: 30_000 })]);
      await box.turn(steps, { sandbox: "danger-full-access" });
      const state = () => shell(`${build}; git status --short; git log --format=%s`);
      expect(state()).toBe("new\nnew\nbase\n");
      await restore(box, 1);
      expect(state()).toBe("old\nbase\n");
      await rewind(box, "undo", "--yes");
      expect(state()).toBe("new\nnew\nbase\n");
    },
    120_000,
  );
}
