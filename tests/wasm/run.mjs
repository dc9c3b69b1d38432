// node run.mjs FILE.wasm  runs the program, and prints the text that it leaves in memory.

import { readFileSync } from "node:fs";

const { instance } = await WebAssembly.instantiate(readFileSync(process.argv[2]));
instance.exports.main(0, 0);

// Searched as bytes, because the memory is larger than a string can be.
const memory = Buffer.from(instance.exports.memory.buffer);
const mark = "WHAT FOLLOWS IS THE OUTPUT\n";
const start = memory.indexOf(mark);
if (start < 0) throw new Error("the program left no output");
process.stdout.write(memory.subarray(start + mark.length, memory.indexOf(0, start)));
