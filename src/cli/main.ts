import { buildProgram } from './program.js';

// A reader that has gone, as after `| head`, must not stop a run halfway.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined);

await buildProgram().parseAsync();
