import { chmodSync, cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, it } from 'vitest';
import { buildProgram } from '../../src/cli/parse/program.js';
import { scratch } from '../state/fixtures.js';

const MUSTER = join(import.meta.dirname, '../../bin/muster.js');
const FILE = `apiVersion: apps.sealos.io/v1beta1
kind: Cluster
metadata: {name: prod}
spec:
  ssh: {passwd: hunter2, port: 2200}
  hosts:
    - {ips: [192.0.2.11], roles: [master], ssh: {user: ops}}
    - {ips: ['192.0.2.21:22', 192.0.2.22-192.0.2.23], roles: [node]}
`;

/** None of these commands may contact a host: the addresses are not ours. */
function desk(file = FILE) {
  const cwd = scratch();
  writeFileSync(join(cwd, 'Clusterfile'), file);
  const env = { HOME: cwd, MUSTER_HOME: join(cwd, 'state'), MUSTER_STATE_KEY: 'format 1' };
  const muster = (...args: string[]) => execa(MUSTER, args, { cwd, env, reject: false });
  const withRecord = () => cpSync(join(import.meta.dirname, '../state/format-1'), env.MUSTER_HOME, { recursive: true });
  return { cwd, env, muster, withRecord };
}

describe('validate', () => {
  it("gives each host's port, user and role, with ~/.ssh/config under the file", async () => {
    const { cwd, muster } = desk();
    mkdirSync(join(cwd, '.ssh'));
    writeFileSync(join(cwd, '.ssh/config'), 'Host 192.0.2.23\n  User deploy\n  Port 1\n');
    const { stdout } = await muster('validate', '--json');
    expect(JSON.parse(stdout)).toMatchObject({
      name: 'prod',
      warnings: [],
      hosts: [
        { address: '192.0.2.11', port: 2200, user: 'ops', role: 'master' },
        { address: '192.0.2.21', port: 22, user: 'root', role: 'node' },
        { address: '192.0.2.22', port: 2200, user: 'root', role: 'node' },
        { address: '192.0.2.23', port: 2200, user: 'deploy', role: 'node' },
      ],
    });
    expect(stdout).not.toContain('hunter2');
  });

  it('exits 1 with the place of a mistake, and lets no control sequence through', async () => {
    const { muster } = desk(FILE.replace('user: ops', '"usr\\e[2J": ops'));
    const { exitCode, stderr, stdout } = await muster('validate', '--Clusterfile', 'Clusterfile', '--json');
    expect(exitCode).toBe(1);
    expect(stderr).toMatch(/Clusterfile:7:\d+/);
    expect(stderr).not.toContain('\u001b');
    expect(JSON.parse(stdout).error.next).toEqual(expect.any(String));
  });

  it('renders a template with --set', async () => {
    const { muster } = desk(FILE.replace('{name: prod}', '\n  name: {{ .Values.site }}'));
    expect(JSON.parse((await muster('validate', '--set', 'site=east', '--json')).stdout).name).toBe('east');
    expect((await muster('validate')).exitCode).toBe(1);
  });
});

describe('plan --offline', () => {
  it('assumes blank hosts, says so, and writes nothing', async () => {
    const { env, muster } = desk();
    const { stdout, exitCode } = await muster('plan', '--offline', '--json', '--detailed-exitcode');
    const plan = JSON.parse(stdout);
    expect(exitCode).toBe(2);
    expect(plan.steps.map(({ kind, after }) => [kind, after])).toEqual([['init', []], ...Array(3).fill(['join', [1]])]);
    expect(plan.warnings.join()).toContain('assumes blank hosts');
    expect(existsSync(env.MUSTER_HOME)).toBe(false);
  });

  it('takes a corrupt record for an error, and not for an empty cluster', async () => {
    const { env, muster, withRecord } = desk();
    withRecord();
    writeFileSync(join(env.MUSTER_HOME, 'prod/state.json'), '');
    expect(await muster('plan', '--offline')).toMatchObject({
      exitCode: 1,
      stdout: '',
      stderr: expect.stringContaining('corrupt'),
    });
  });

  it('keeps to a pipe that closes, and to NO_COLOR', async () => {
    const { cwd, env } = desk(FILE.replace('192.0.2.22-192.0.2.23', '198.51.100.1-198.51.115.1'));
    const piped = await execa('bash', ['-c', 'set -o pipefail; "$0" plan --offline | head -1', MUSTER], {
      cwd,
      env: { ...env, FORCE_COLOR: '1', NO_COLOR: '1', NODE_NO_WARNINGS: '1' },
    });
    expect(piped).toMatchObject({ stdout: 'cluster prod · not created', stderr: '' });
  });
});

describe('the command line', () => {
  it.each([
    [['plan', '--connect-timeout', '3'], 'with its unit'],
    [['apply', '--lock-timeout', '0s'], 'above zero'],
    [['apply', '--drain-timeout', '30d'], 'at most 20d'],
    [['validate', 'Clusterfile'], 'named with -f'],
    [['import', '--sealos', 'Clusterfile'], 'Clusterfile is not a folder'],
    [['gen', 'image:1', '--masters', '127.0.0.1:1', '-o', 'gone/file'], 'there is no folder gone'],
    [['apply', '--parallel', '0'], 'a number from 1'],
    [['apply', 'Clusterfile'], 'named with -f'],
    [['history'], 'No cluster is on record'],
    [['aply'], 'Did you mean apply'],
    [['completion', 'csh'], 'bash, zsh or fish'],
  ])('exits 1 for %j', async (args, hint) => {
    expect(await desk().muster(...args)).toMatchObject({ exitCode: 1, stderr: expect.stringContaining(hint) });
  });

  it.each([
    ["--password=hunter'2", "'--password'"],
    ['-phunter2', "'-p'"],
    ['--jsno', "'--jsno'\n(Did you mean --json?)"],
  ])('names the unknown flag of %s, and never its value', async (typed, named) => {
    const { stderr } = await desk().muster('validate', typed);
    expect(stderr).toContain(`unknown option ${named}\n`);
    expect(stderr).not.toContain('hunter');
  });

  it.each([
    ['./Clusterfile', 'is the Clusterfile'],
    ['Clusterfile/plan', 'Name another place with --out'],
  ])('saves no plan to %s', async (path, hint) => {
    const file = `${FILE.slice(0, FILE.indexOf('  hosts:'))}  hosts: [{ips: ['127.0.0.1:1'], roles: [master]}]\n`;
    const { cwd, muster } = desk(file);
    expect(await muster('plan', '--out', path)).toMatchObject({ exitCode: 1, stderr: expect.stringContaining(hint) });
    expect(readFileSync(join(cwd, 'Clusterfile'), 'utf8')).toBe(file);
  });

  it('has examples in every --help', () => {
    const all = (command) => [command, ...command.commands.filter((each) => !each._hidden).flatMap(all)];
    for (const command of all(buildProgram())) {
      let help = '';
      command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
      expect(help, command.name()).toMatch(/Examples:\n {2}muster /);
    }
  });
});

describe('completion', () => {
  const drivers = {
    bash: 'source <(muster completion bash); COMP_WORDS=(muster node remove w); COMP_CWORD=3; _muster; printf "%s\\n" "${COMPREPLY[@]}"',
    zsh: 'compdef() { :; }; compadd() { print -l -- ${(P)2} }; source <(muster completion zsh); words=(muster node remove w); CURRENT=4; _muster',
    fish: 'muster completion fish | source; complete -C "muster node remove w"',
  };

  it.for(Object.entries(drivers))('offers host names in %s', async ([shell, driver], { skip }) => {
    skip(
      !process.env.CI && (await execa(shell, ['-c', 'true'], { reject: false })).failed,
      `${shell} is not installed`,
    );
    const { cwd, env, withRecord } = desk();
    withRecord();
    writeFileSync(join(cwd, 'muster'), `#!/bin/sh\nexec "${MUSTER}" "$@"\n`);
    chmodSync(join(cwd, 'muster'), 0o755);
    const { stdout } = await execa(shell, ['-c', driver], { cwd, env: { ...env, PATH: `${cwd}:${process.env.PATH}` } });
    expect(stdout.split('\n')).toEqual(['w1', 'w2']);
  });

  it('offers commands, flags and their choices', async () => {
    const { muster } = desk();
    const offered = async (...words: string[]) => (await muster('__complete', ...words)).stdout.split('\n');
    expect(await offered('etcd', 're')).toEqual(['remove-member', 'recover', 'restore']);
    expect(await offered('apply', '--force')).toEqual(['--force-remove']);
    expect(await offered('status', '--ssh', '')).toEqual(['builtin', 'system']);
  });
});
