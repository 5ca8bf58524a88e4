// One workload on pi-tui, whose components return lines of ANSI text.
import { TuiMainScreen } from "@earendil-works/pi-tui";
import { H, W, columns, measure, pixels, rows, spinner, text, workload, written } from "./common.mjs";

const terminal = { columns: W, rows: H, kittyProtocolActive: false, write: (data) => { written.bytes += Buffer.from(data).length; } };
const tui = new TuiMainScreen(new Proxy(terminal, { get: (known, key) => (key in known ? known[key] : () => {}) }));
tui.requestRender = () => {};
const styled = (spans) => spans.map(([s, c]) => `\x1b[38;2;${c >> 16};${(c >> 8) & 255};${c & 255}m${s}`).join("") + "\x1b[0m";
const lines = text.map(styled);
let frame = 0;

function transcript() {
  const shown = lines.slice(0, "CE".includes(workload) ? H + frame : H);
  if (workload === "B") {
    const [[first, colour], ...rest] = text[30];
    shown[30] = styled([[spinner[frame % 10] + first.slice(1), colour], ...rest]);
  }
  return shown;
}

function picture() {
  const out = [];
  for (let y = 0; y < rows; y++) {
    let line = "";
    for (let x = 0; x < columns; x++) {
      const a = ((frame * rows + y) * 2 * columns + x) * 4, b = a + columns * 4;
      line += `\x1b[38;2;${pixels[a]};${pixels[a + 1]};${pixels[a + 2]}m\x1b[48;2;${pixels[b]};${pixels[b + 1]};${pixels[b + 2]}m▀`;
    }
    out.push(line + "\x1b[0m");
  }
  return out;
}

tui.addChild({ invalidate() {}, render: transcript });
if (pixels) tui.showOverlay({ invalidate() {}, render: picture }, { width: columns, anchor: "center" });
tui.start();
await measure((n) => { frame = n; tui.renderNow(); });
