/** Imported `with { type: "text" }`: the content. */
declare module "*.md" {
  const text: string;
  export default text;
}

/** Imported `with { type: "file" }`: a path inside the executable. */
declare module "*wasm" {
  const path: string;
  export default path;
}
