import { buildProgram } from './parse/program.js';

// A reader that has gone, as after `| head`, must not stop a run halfway.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined);

const [first, ...words] = process.argv.slice(2);
if (first === '__complete') await (await import('./parse/complete.js')).complete(buildProgram(), words);
else await buildProgram().parseAsync();
