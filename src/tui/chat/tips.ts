// The tips, one of which shows on the first screen.
const TIPS = [
  "/rewind takes back turns, and the changes that they made to your files.",
  "While codEx works, Enter steers the turn and Tab queues the next one.",
  "Start a line with ! to run a command yourself. The model sees its output.",
  "Type @ to mention a file.",
  "Shift+Tab enters Plan mode, where codEx proposes before it changes anything.",
  "/side asks a question without adding it to the thread.",
  "/diff last shows what the last turn changed, and takes back a file or a hunk of it.",
  "/statusline chooses what the line under the composer shows.",
];

export const randomTip = (): string | undefined => TIPS[Math.floor(Math.random() * TIPS.length)];
