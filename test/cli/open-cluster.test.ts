import { cpSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, it, onTestFinished } from 'vitest';
import { setAdviceFlags } from '../../src/cli/open/advice-flags.js';
import { buildProgram } from '../../src/cli/parse/program.js';
import { formatText, muster as advise } from '../../src/model/advice.js';
import { ClusterFolder } from '../../src/state/folder.js';
import { Terminal } from '../../src/ui/terminal.js';
import { FIXTURES, STATE_KEY } from '../compatibility/release.js';
import { describeInSandbox } from '../host/sandbox.js';
import { scratch } from '../state/fixtures.js';

const MUSTER = join(import.meta.dirname, '../../bin/muster.js');

/** The clusters prod and busy are on record, and ./Clusterfile describes prod. Its hosts refuse every connection. */
function desk() {
  const cwd = scratch();
  cpSync(FIXTURES, cwd, { recursive: true });
  const env = { HOME: cwd, MUSTER_HOME: join(cwd, 'home'), MUSTER_STATE_KEY: STATE_KEY };
  const muster = (...args: string[]) => execa(MUSTER, args, { cwd, env, reject: false, all: true });
  return { cwd, env, muster, home: { path: env.MUSTER_HOME, key: STATE_KEY } };
}

describe('with several clusters on record', () => {
  it('takes the one that ./Clusterfile describes, unless -c names another', async () => {
    const { muster } = desk();
    expect(JSON.parse((await muster('history', '--json')).stdout).cluster).toBe('prod');
    expect(JSON.parse((await muster('history', '--json', '-c', 'busy')).stdout).cluster).toBe('busy');
  });

  it.each([
    ['missing', (path: string) => rmSync(path)],
    ['not valid', (path: string) => writeFileSync(path, 'kind: [')],
    ['of a third cluster', (path) => writeFileSync(path, readFileSync(path, 'utf8').replace('prod', 'third'))],
  ])('asks for -c if ./Clusterfile is %s', async (_, spoil) => {
    const { cwd, muster } = desk();
    spoil(join(cwd, 'Clusterfile'));
    expect(await muster('status')).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('Name one with -c') });
  });
});

describe('an advised command', () => {
  const templated = { file: 'a.yaml', values: ['v.yaml'], set: ['password=hunter2'] };
  it.each([
    [{}, 'apply', 'muster apply'],
    [{}, 'status', 'muster status -c prod'],
    [{ file: 'my site.yaml' }, 'apply', "muster apply -f 'my site.yaml'"],
    [{ file: 'a.yaml' }, 'abort', 'muster abort -c prod -f a.yaml'],
    [{ file: '/recorded.yaml' }, 'abort', 'muster abort -c prod'],
    [templated, 'plan', 'muster plan -f a.yaml --values v.yaml --set KEY=VALUE'],
    [templated, 'status', 'muster status -c prod'],
    [{ ssh: 'system' }, 'apply', 'muster apply --ssh system'],
    [{ ssh: 'system' }, 'validate', 'muster validate'],
  ] as const)('after %j, %s is: %s', async (options: { file?: string }, name, expected) => {
    const terminal = new Terminal(false, false);
    const invocation = { options, terminal, home: desk().home, args: [], header: { who: '', command: '' } };
    await setAdviceFlags(invocation, {
      name: 'prod',
      file: options.file ?? 'Clusterfile',
      recordedFile: '/recorded.yaml',
    });
    expect(formatText(terminal.prepare(advise(name)))).toBe(expected);
    const command = buildProgram().commands.find((each) => each.name() === name);
    expect(command.parseOptions([...terminal.adviceFlags(name)]).unknown).toEqual([]);
  });

  it('names the file once, in text and in JSON', async () => {
    const { cwd, muster } = desk();
    mkdirSync(join(cwd, 'site'));
    renameSync(join(cwd, 'Clusterfile'), join(cwd, 'site/prod.yaml'));
    const args = ['node', 'replace', 'h21', '--with', '127.0.0.21', '-f', 'site/prod.yaml', '--json'];
    const { stdout, stderr } = await muster(...args);
    const expected = 'run: muster apply -f site/prod.yaml --accept-new-host-key 127.0.0.21';
    for (const text of [stderr, JSON.parse(stdout).error.next]) expect(text).toContain(expected);
  });
});

it('says in a status that a run is under way, until it has ended', async () => {
  const { muster, home } = desk();
  const lock = await new ClusterFolder(home, 'prod').lock({ who: 'ops@desk', command: 'apply --yes' });
  onTestFinished(() => lock.release());
  expect((await muster('status')).stdout).toContain('A run is under way: ops@desk has been running "apply --yes"');
  await lock.release();
  expect(JSON.parse((await muster('status', '--json')).stdout)).not.toHaveProperty('running');
});

describeInSandbox('a state folder that cannot be written', () => {
  it.each([
    ['mount -o remount,ro home', 'the file system is read-only'],
    ['cat /dev/zero > home/filler 2> /dev/null', 'the disk is full'],
  ])('after %s, stops a change and still shows the status', async (spoil, reason) => {
    const { cwd, env } = desk();
    const script = `mv home saved; mkdir home; mount -t tmpfs -o size=1m none home; cp -r saved/* home; ${spoil}
      "$0" apply --yes; echo "apply $?"; "$0" status > /dev/null; echo "status $?"`;
    const { stdout, stderr } = await execa('unshare', ['--map-root-user', '--mount', 'bash', '-c', script, MUSTER], {
      cwd,
      env,
    });
    expect(stdout).toBe('apply 1\nstatus 0');
    expect(stderr).toContain(`Could not write ${env.MUSTER_HOME}/prod`);
    expect(stderr).toContain(`: ${reason}.\nMake sure that the state folder`);
  });
});
