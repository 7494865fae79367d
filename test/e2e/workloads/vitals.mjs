// Preloaded into muster: on SIGUSR2 it writes what the process holds to the file in $VITALS.
import { createHook } from 'node:async_hooks';
import { readdirSync, renameSync, writeFileSync } from 'node:fs';
import process from 'node:process';
import { getHeapSpaceStatistics } from 'node:v8';

// Unlike process.getActiveResourcesInfo, this also counts timers that are unref'd.
const timers = new Set();
createHook({
  init: (id, type) => void (type === 'Timeout' && timers.add(id)),
  destroy: (id) => void timers.delete(id),
}).enable();

process.on('SIGUSR2', () => {
  globalThis.gc();
  // Compiled code grows for as long as the optimiser finds work.
  const data = getHeapSpaceStatistics().filter((space) => !/code|trusted/.test(space.space_name));
  const vitals = {
    bytes: data.reduce((sum, space) => sum + space.space_used_size, process.memoryUsage().arrayBuffers),
    timers: timers.size,
    descriptors: readdirSync('/proc/self/fd').length,
  };
  writeFileSync(`${process.env.VITALS}.draft`, JSON.stringify(vitals));
  renameSync(`${process.env.VITALS}.draft`, process.env.VITALS);
});
