// node run.mjs FILE.wasm  runs the program, and prints the text that it leaves in memory.

import { readFileSync } from "node:fs";

const { instance } = await WebAssembly.instantiate(readFileSync(process.argv[2]));
instance.exports.main(0, 0);
const memory = Buffer.from(instance.exports.memory.buffer).toString("latin1");
const mark = "\u001e".repeat(8);
const texts = memory.split(mark).slice(1, -1).filter((text) => /^[ -~\n]+\n$/.test(text));
process.stdout.write(texts.reduce((a, b) => (a.length >= b.length ? a : b)));
