// Preloaded into muster: on SIGUSR2 it writes what the process holds to the file in $VITALS.
import { readdirSync, renameSync, writeFileSync } from 'node:fs';
import process from 'node:process';

process.on('SIGUSR2', () => {
  globalThis.gc();
  const { heapUsed, external } = process.memoryUsage();
  const vitals = {
    bytes: heapUsed + external,
    timers: process.getActiveResourcesInfo().filter((kind) => kind === 'Timeout').length,
    descriptors: readdirSync('/proc/self/fd').length,
  };
  writeFileSync(`${process.env.VITALS}.draft`, JSON.stringify(vitals));
  renameSync(`${process.env.VITALS}.draft`, process.env.VITALS);
});
