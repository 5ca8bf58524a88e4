// One workload on OpenTUI. Pixels go straight into the cell planes, which is its fastest path.
import { Writable } from "node:stream";
import { FrameBufferRenderable, RGBA } from "@opentui/core";
import { createTestRenderer } from "@opentui/core/testing";
import { H, W, columns, measure, pixels, rows, spinner, text, workload, written } from "./common.mjs";

const sink = new Writable({ highWaterMark: 1 << 24, write(chunk, _, done) { written.bytes += chunk.length; done(); } });
const stdout = Object.assign(sink, { isTTY: true, columns: W, rows: H, getColorDepth: () => 24 });
const { renderer, renderOnce } = await createTestRenderer({
  width: W, height: H, stdout, bufferedOutput: "stdout", nativeSceneVerify: false, screenMode: "alternate-screen",
  remote: false, environment: { TERM: "xterm-256color", COLORTERM: "truecolor" },
});
await renderer.setupTerminal();

function layer(id, width, height) {
  const made = new FrameBufferRenderable(renderer, { id, width, height, position: "absolute", left: (W - width) / 2, top: (H - height) / 2 });
  renderer.root.add(made);
  return made;
}
const base = "BCE".includes(workload) && layer("text", W, H), overlay = pixels && layer("picture", columns, rows);
const lines = text.map((spans) => spans.map(([s, c]) => [s, RGBA.fromInts(c >> 16, (c >> 8) & 255, c & 255)]));
const background = RGBA.defaultBackground();
const drawLine = (y, n) => lines[n].forEach(([s, colour], k) => base.frameBuffer.drawText(s, k * 25, y, colour, background));

await measure(async (frame) => {
  if (base) {
    if (frame === 0) {
      base.frameBuffer.clear(background);
      for (let y = 0; y < H; y++) drawLine(y, y);
    } else if (workload !== "B") {
      base.frameBuffer.withBuffers(({ char, fg }) => { char.copyWithin(0, W); fg.copyWithin(0, W * 4); });
      drawLine(H - 1, frame + H - 1);
    }
    if (workload === "B") base.frameBuffer.setCell(0, 30, spinner[frame % 10], lines[30][0][1], background);
    base.requestRender();
  }
  if (overlay) {
    const px = pixels, width = columns, height = rows;
    overlay.frameBuffer.withBuffers(({ char, fg, bg }) => {
      char.fill(0x2580);
      for (let y = 0, k = 0; y < height; y++) for (let x = 0; x < width; x++, k += 4) {
        const a = ((frame * height + y) * 2 * width + x) * 4, b = a + width * 4;
        fg[k] = px[a]; fg[k + 1] = px[a + 1]; fg[k + 2] = px[a + 2]; fg[k + 3] = 255;
        bg[k] = px[b]; bg[k + 1] = px[b + 1]; bg[k + 2] = px[b + 2]; bg[k + 3] = 255;
      }
    });
    overlay.requestRender();
  }
  await renderOnce();
});
