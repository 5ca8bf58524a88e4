// The inputs that renderers.py wrote for one workload, and the measurement that frames.py makes of iosm.
import fs from "node:fs";

export const workload = process.argv[2];
const given = JSON.parse(fs.readFileSync("inputs.json"));
export const { text } = given;
export const [W, H] = given.screen;
export const [columns, rows] = workload === "E" ? given.window : given.screen;
export const spinner = [...given.spinner];
export const pixels = "ADE".includes(workload) ? fs.readFileSync(`${workload}.rgba`) : null;
export const written = { bytes: 0 };

function cpuMilliseconds() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

function median(values) {
  const sorted = values.slice(given.warmUp).sort((a, b) => a - b);
  return sorted[sorted.length >> 1];
}

export async function measure(draw) {
  const times = [], sizes = [];
  for (let frame = 0; frame < given.frames; frame++) {
    written.bytes = 0;
    const began = cpuMilliseconds();
    await draw(frame);
    times.push(cpuMilliseconds() - began);
    sizes.push(written.bytes);
  }
  fs.writeSync(1, JSON.stringify([median(times), median(sizes)]));
  process.exit(0);
}
