import { expect, it } from 'vitest';
import { tracesOn } from '../support/checks.js';
import { describeOnLab } from '../support/describe-on-lab.js';
import { stage } from '../support/stage.js';
import { createSecret, expectReadable, expectStored } from './secrets.js';

const CONFIG = '/etc/kubernetes/pki/muster-encryption.yaml';
const MASTERS = [11, 12];

describeOnLab('encryptSecrets', () => {
  const scene = stage(MASTERS, { name: 'encryption' });
  const sh = async (n: number, script: string) => (await scene.lab.sh(n, script)).stdout;
  const keyOn = (n: number) => sh(n, `sed -n 's/.*secret: "\\(.*\\)".*/\\1/p' ${CONFIG} 2> /dev/null || true`);
  const roster = (encryptSecrets: boolean, masters = MASTERS) => ({ masters, settings: { encryptSecrets } });

  it('hides the Secrets of a new cluster, also through a master that joins later', async () => {
    const { lab, operator } = scene;
    const printed = [await operator.apply(roster(true, [11]))];
    await createSecret(lab, 11, 'first');
    printed.push(await operator.apply(roster(true)));
    await createSecret(lab, 12, 'second');

    await expectStored(lab, MASTERS, 'encrypted', ['first', 'second']);
    const key = await keyOn(11);
    expect(atob(key)).toHaveLength(32);
    expect(JSON.stringify([printed, await operator.json('history')])).not.toContain(key);
    expect(await sh(12, `stat -c %a ${CONFIG}`)).toBe('600');
    await operator.expectSettled();
  });

  it('hides them after a restore onto blank hosts', async () => {
    const { lab, operator } = scene;
    await operator.succeed('etcd', 'backup', '-o', 'backup');
    await lab.reinstall(...MASTERS);
    const accepted = MASTERS.flatMap((n) => ['--accept-new-host-key', lab.address(n)]);
    await operator.succeed('etcd', 'restore', 'backup', '--yes', ...accepted);
    await createSecret(lab, 12, 'third');

    await expectStored(lab, MASTERS, 'encrypted', ['first', 'second', 'third']);
    await operator.expectSettled();
  });

  it('decrypts them before it takes the key away', async () => {
    const { lab, operator } = scene;
    await operator.apply(roster(false));

    await expectStored(lab, MASTERS, 'plain', ['first', 'second', 'third']);
    expect(await Promise.all(MASTERS.map(keyOn))).toEqual(['', '']);
    await operator.expectSettled();
  });

  it('encrypts those of a running cluster, past a kill while one master encrypts and the other does not', async () => {
    const { lab, operator } = scene;
    const names = ['first', 'second', 'third', 'fourth'];
    operator.write(roster(true));
    let isStored = false;
    const isHalfway = ({ kind, text }) => {
      isStored ||= kind === 'store-encryption';
      return isStored && kind === 'set-encryption' && text?.startsWith('serving');
    };
    const killed = await operator.until(['apply', '--yes'], isHalfway, (running) => running.kill('SIGKILL'));
    expect(killed.matched, killed.all).toBe(true);
    await createSecret(lab, 11, 'fourth');
    await expectReadable(lab, 12, names);

    await operator.succeed('apply', '--yes');
    await expectStored(lab, MASTERS, 'encrypted', names);
    await operator.expectSettled();
  });

  it('wipes the key from a master that leaves', async () => {
    await scene.operator.succeed('node', 'remove', 'h12', '--yes');
    expect(await tracesOn(scene.lab, 12)).toEqual([]);
  });
});
