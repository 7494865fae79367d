import { readFileSync, rmdirSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { namespacesDirectory } from './network.js';
import { Site } from './site.js';

const cgroupTimeoutMs = 60_000;
const attempt = execa({ reject: false, lines: true });

/** Removes whatever exists of a lab. It may have been killed half-made, so everything is found by name. */
export async function tearDown(site: Site): Promise<void> {
  const { stdout: operatorPids } = await attempt`ip netns pids ${site.operator}`;
  kill(operatorPids);
  await emptyCgroups(site);
  for (const namespace of await namespacesOf(site)) await attempt`ip netns delete ${namespace}`;
  await attempt`umount --lazy ${site.disks}`;
  await execa`rm --recursive --force --one-file-system ${site.directory}`;
}

export async function namespacesOf(site: Site): Promise<string[]> {
  const names = await readdir(namespacesDirectory).catch(() => []);
  return names.filter((name) => name === site.operator || name.startsWith(`${site.operator}.`));
}

/** The hosts' cgroups in every hierarchy, children before their parents. */
export async function cgroupsOf(site: Site): Promise<string[]> {
  const { stdout } = await attempt`find /sys/fs/cgroup -depth -type d -path ${`*/${site.operator}.h*`}`;
  return stdout;
}

/** Every process of a host is in its cgroups, even when runc died before it could record the container. */
async function emptyCgroups(site: Site): Promise<void> {
  const deadline = Date.now() + cgroupTimeoutMs;
  for (let cgroups = await cgroupsOf(site); cgroups.length > 0; cgroups = await cgroupsOf(site)) {
    if (Date.now() > deadline) throw new Error(`Could not remove the cgroup ${cgroups[0]}.`);
    kill(
      cgroups.flatMap((cgroup) => tryNow(() => readFileSync(join(cgroup, 'cgroup.procs'), 'utf8').split('\n')) ?? []),
    );
    await sleep(100);
    // A cgroup whose processes are still dying is left for the next round.
    for (const cgroup of cgroups) tryNow(() => rmdirSync(cgroup));
  }
}

/** Synchronous, because among thousands of calls Node's thread pool can miss one, and then waits for ever. */
function tryNow<Result>(call: () => Result): Result | undefined {
  try {
    return call();
  } catch {
    return undefined;
  }
}

function kill(pids: string[]): void {
  for (const pid of new Set(pids.map(Number))) {
    try {
      if (pid > 1 && pid !== process.pid) process.kill(pid, 'SIGKILL');
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ESRCH') throw error;
    }
  }
}
