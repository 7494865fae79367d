import { buildProgram } from './parse/program.js';

// A closed pipe or terminal, as after `| head`, must not stop a run halfway.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined);

// With either of these set, the yaml library prints all that it reads, passwords included. It has no option to stop that.
delete process.env.LOG_TOKENS;
delete process.env.LOG_STREAM;

const [first, ...words] = process.argv.slice(2);
if (first === '__complete') await (await import('./parse/complete.js')).complete(buildProgram(), words);
else await buildProgram().parseAsync();
