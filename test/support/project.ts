// A box whose workspace is a real repository, for tests of what a person sees of rewind.
import { rmSync } from "node:fs";
import { trustedBox } from "./screen.ts";

export function shell(box, script) {
  const { exitCode, stdout, stderr } = Bun.spawnSync(["bash", "-ec", script], { cwd: box.workspace, env: box.env });
  if (exitCode !== 0) throw new Error(`${script}\n${stderr}`);
  return stdout.toString();
}

/** The files are committed, unless they are ignored. The model has full access, since the sandbox protects .git. */
export function committedProject(files) {
  const config = 'sandbox_mode = "danger-full-access"\n[tui]\nshow_tooltips = false\nanimations = false';
  const box = trustedBox({ config });
  rmSync(box.path(".git"), { recursive: true });
  box.write(`${box.home}/.gitconfig`, "[user]\nname = Test\nemail = test@example.com\n");
  for (const [path, content] of Object.entries(files)) box.write(path, content);
  shell(box, "git init -qb main; git add -A; git commit -qm first");
  return box;
}
