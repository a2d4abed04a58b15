// Random changes to a small tree of files, folders and links.
import * as fs from "node:fs";
import fc from "fast-check";

export const path = fc.array(fc.constantFrom("a", "b", "c"), { minLength: 1, maxLength: 3 });
export const edit = fc.record({
  path,
  to: path,
  kind: fc.constantFrom("write", "write", "line", "line", "line", "remove", "link", "folder", "mode", "move"),
  line: fc.nat(4),
});
export const edits = fc.array(edit, { minLength: 1, maxLength: 4 });

let serial = 0;

export function applyEdit(box, { path, to, kind, line }) {
  const clear = (names) => {
    for (let depth = 1; depth < names.length; depth++) {
      const folder = box.path(names.slice(0, depth).join("/"));
      if (fs.lstatSync(folder, { throwIfNoEntry: false })?.isDirectory()) continue;
      fs.rmSync(folder, { force: true });
      fs.mkdirSync(folder);
    }
    return box.path(names.join("/"));
  };
  const place = clear(path);
  const standing = fs.lstatSync(place, { throwIfNoEntry: false });
  if (kind === "line" && standing?.isFile()) {
    const lines = fs.readFileSync(place, "utf8").split("\n");
    fs.writeFileSync(place, lines.with(line * 3, `edit ${++serial}`).join("\n"));
  } else if (kind === "mode") {
    if (standing && !standing.isSymbolicLink()) fs.chmodSync(place, standing.mode ^ 0o044);
  } else if (kind === "move") {
    if (!standing || path[0] === to[0]) return;
    fs.rmSync(clear(to), { recursive: true, force: true });
    fs.renameSync(place, clear(to));
  } else {
    fs.rmSync(place, { recursive: true, force: true });
    if (kind === "link") fs.symlinkSync(to.join("/"), place);
    else if (kind === "folder") fs.mkdirSync(place);
    else if (kind !== "remove")
      fs.writeFileSync(place, Array.from({ length: 13 }, () => `line ${++serial}`).join("\n"));
  }
}
