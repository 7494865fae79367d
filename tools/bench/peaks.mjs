import { readdirSync, writeFileSync } from 'node:fs';
import process from 'node:process';
import { setInterval } from 'node:timers';

let openFiles = 0;
setInterval(() => (openFiles = Math.max(openFiles, readdirSync('/proc/self/fd').length)), 200).unref();

process.on('exit', () => {
  const { maxRSS, userCPUTime, systemCPUTime } = process.resourceUsage();
  const peaks = { megabytes: (maxRSS * 1024) / 1e6, openFiles, cpuSeconds: (userCPUTime + systemCPUTime) / 1e6 };
  writeFileSync(process.env.PEAKS_FILE, JSON.stringify(peaks));
});
