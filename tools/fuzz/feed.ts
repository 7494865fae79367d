import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { OperatorError } from '../../src/model/problem.js';
import { TemplateError } from '../../src/template/render.js';
import { diceOf, mutate } from './mutate.js';
import { targets } from './targets.js';

// Feeds one target, in a process that fuzz.ts can cap and kill. Each input is on disk before it is read.
const [name, seed, inputs, scratch] = process.argv.slice(2);
const { samples, tokens, read } = targets[name];

let refused = 0;
let slowestMs = 0;
for (let number = 0; number < Number(inputs); number++) {
  const input = mutate(samples, tokens, diceOf(name, seed, number));
  writeFileSync(join(scratch, 'input'), input);
  const began = performance.now();
  try {
    await read(input, scratch);
  } catch (error) {
    if (!(error instanceof OperatorError || error instanceof TemplateError)) throw error;
    refused++;
  }
  slowestMs = Math.max(slowestMs, performance.now() - began);
}
console.log(`${name}: ${inputs} inputs, ${refused} refused, the slowest in ${Math.round(slowestMs)} ms`);
