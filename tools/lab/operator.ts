import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { expect } from 'vitest';
import { stringify } from 'yaml';
import { haproxyImage, Lab } from './lab.js';

export const MUSTER = join(import.meta.dirname, '../../bin/muster.js');

/** A host's number logs in as root with its own password. An object says how else. */
export type Listed = number | { n: number; ssh?: object; address?: string };

export interface Roster {
  masters: Listed[];
  workers?: Listed[];
  spares?: Listed[];
  settings?: object;
  spec?: object;
  documents?: string;
}

export const throughSudo = (n: number) => ({ n, ssh: { user: 'ops', passwd: `ops-${n}` } });

/** A person at a laptop on the lab's network, with a Clusterfile, a state folder, and nothing else. */
export class Operator {
  readonly folder = mkdtempSync(join(tmpdir(), 'muster-operator-'));
  readonly file = join(this.folder, 'Clusterfile');
  readonly home = join(this.folder, 'state');
  env: Record<string, string | undefined> = { HOME: this.folder, MUSTER_HOME: this.home, SSH_AUTH_SOCK: undefined };

  constructor(readonly lab: Lab) {}

  write({ masters, workers = [], spares = [], settings, spec, documents }: Roster) {
    const group = (role: string) => (listed: Listed) => {
      const {
        n,
        ssh = { passwd: `root-${n}` },
        address = this.lab.address(n),
      } = typeof listed === 'number' ? { n: listed } : listed;
      return { ips: [address], roles: [role], ssh };
    };
    const hosts = [...masters.map(group('master')), ...workers.map(group('node')), ...spares.map(group('spare'))];
    const cluster = {
      apiVersion: 'apps.sealos.io/v1beta1',
      kind: 'Cluster',
      metadata: { name: 'lab' },
      spec: { hosts, ...spec },
    };
    const ours = { apiVersion: 'muster/v1', kind: 'Settings', balancerImage: haproxyImage, ...settings };
    writeFileSync(
      this.file,
      `${stringify(cluster)}---\n${stringify(ours)}${documents ?? this.lab.clusterfileDocuments}`,
    );
  }

  read() {
    return readFileSync(this.file, 'utf8');
  }

  /** Starts muster. The result never rejects, and has both streams in `all`. */
  muster(...args: string[]) {
    const options = { cwd: this.folder, env: this.env, stdin: 'ignore', reject: false, all: true } as const;
    return this.lab.run(process.execPath, [MUSTER, ...args], options);
  }

  /** Runs muster, expects this exit code, and returns what it printed. */
  async expectExit(code: number, ...args: string[]) {
    const { exitCode, all } = await this.muster(...args);
    if (process.env.MUSTER_TEST_TRANSCRIPT) process.stderr.write(`\n$ muster ${args.join(' ')}\n${all}\n`);
    expect(exitCode, `muster ${args.join(' ')}\n${all}`).toBe(code);
    return all;
  }

  succeed(...args: string[]) {
    return this.expectExit(0, ...args);
  }

  apply(roster: Roster, ...args: string[]) {
    this.write(roster);
    return this.succeed('apply', '--yes', ...args);
  }

  async json(...args: string[]) {
    const { exitCode, stdout, all } = await this.muster(...args, '--json');
    expect(exitCode, all).toBe(0);
    return JSON.parse(stdout);
  }

  /** From each host's name to its state. */
  async states() {
    const { hosts } = await this.json('status');
    return Object.fromEntries(hosts.map(({ name, state }) => [name, state]));
  }

  async expectSettled() {
    expect(await this.json('plan')).toMatchObject({ steps: [], blocked: [] });
  }

  /** Runs muster with `--json` until an event matches, and hands the process to `act`. */
  async until(args: string[], matches: (event) => boolean, act: (running: ReturnType<Operator['muster']>) => unknown) {
    const running = this.muster(...args, '--json');
    const events = [];
    let acted;
    for await (const line of createInterface({ input: running.stdout })) {
      events.push(JSON.parse(line));
      if (!acted && matches(events.at(-1))) acted = Promise.resolve(act(running));
    }
    const result = await running;
    await acted;
    return { events, exitCode: result.exitCode, matched: acted !== undefined, all: result.all };
  }

  leave() {
    rmSync(this.folder, { recursive: true, force: true });
  }
}
