import { existsSync, readFileSync } from 'node:fs';
import { readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { connect, disconnect } from './network.js';
import { Site } from './site.js';

const bootTimeoutMs = 120_000;

const pidFile = (site: Site, n: number) => join(site.disk(n), 'init.pid');

/** Boots the host, unless it is up, and waits for sshd, and for containerd where it has one. */
export async function powerOn(site: Site, n: number, forwards: boolean): Promise<void> {
  if (isUp(site, n)) return;
  // A host that shut itself down leaves its container and links behind.
  await powerOff(site, n);
  await connect(site, n, forwards);

  const consolePath = join(site.disk(n), 'console.log');
  const failure = async () => new Error(`h${n} did not boot. Its console:\n${await readFile(consolePath, 'utf8')}`);
  if (!(await startInit(site, n, consolePath))) throw await failure();

  const deadline = Date.now() + bootTimeoutMs;
  while (!isUp(site, n)) {
    if (Date.now() > deadline) throw await failure();
    await sleep(50);
  }
}

export async function powerOff(site: Site, n: number): Promise<void> {
  // The links go first, so that peers get silence and no goodbye.
  await disconnect(site, n);
  if (existsSync(join(site.runcState, site.host(n)))) await execa`${site.runc} delete --force ${site.host(n)}`;
  await rm(pidFile(site, n), { force: true });
}

/** Has systemd stop everything in order, and waits until it has. */
export async function shutDown(site: Site, n: number): Promise<void> {
  // The host may end this command before it has returned.
  await execa({ reject: false })`${site.runc} exec ${site.host(n)} systemctl poweroff`;
  const deadline = Date.now() + bootTimeoutMs;
  // Once every unit has stopped, init becomes systemd-shutdown, which would wait 90 s for containerd's shims.
  while ((await initName(site, n)) === 'systemd' && isUp(site, n)) {
    if (Date.now() > deadline) throw new Error(`h${n} did not shut down.`);
    await sleep(50);
  }
  await powerOff(site, n);
}

async function initName(site: Site, n: number): Promise<string | undefined> {
  try {
    return (await readFile(`/proc/${await readFile(pidFile(site, n), 'utf8')}/comm`, 'utf8')).trim();
  } catch {
    return undefined;
  }
}

async function startInit(site: Site, n: number, consolePath: string): Promise<boolean> {
  const run = ['run', '--detach', '--pid-file', pidFile(site, n), '--bundle', site.disk(n), site.host(n)];
  // init inherits runc's output. Were that a pipe of ours, we would wait for init to end.
  const intoConsole = ['sh', '-c', 'exec "$@" > "$0" 2>&1', consolePath];
  const { failed } = await execa({ stdio: 'ignore', reject: false })`${intoConsole} ${site.runc} ${run}`;
  return !failed;
}

function isUp(site: Site, n: number): boolean {
  if (!existsSync(pidFile(site, n))) return false;
  return existsSync(`/proc/${readFileSync(pidFile(site, n), 'utf8')}/root/run/lab-booted`);
}
