import { expect, it } from 'vitest';
import { describeOnLab } from '../support/describe-on-lab.js';
import { stage } from '../support/stage.js';
import { createSecret, expectStored } from './secrets.js';

describeOnLab('a restore across a change of encryptSecrets', () => {
  const scene = stage([11], { name: 'restore-key' });

  it('has a plain backup and an encrypted one', async () => {
    const { lab, operator } = scene;
    await operator.apply({ masters: [11] });
    await createSecret(lab, 11, 'first');
    await operator.succeed('etcd', 'backup', '-o', 'plain');
    await operator.apply({ masters: [11], settings: { encryptSecrets: true } });
    await createSecret(lab, 11, 'second');

    await expectStored(lab, [11], 'encrypted', ['first', 'second']);
    await operator.succeed('etcd', 'backup', '-o', 'encrypted');
  });

  it('takes the key away for the plain one, and leaves the encryption to the next apply', async () => {
    const { lab, operator } = scene;
    expect(await operator.succeed('etcd', 'restore', 'plain', '--yes')).toContain('are not encrypted');
    await createSecret(lab, 11, 'third');

    await expectStored(lab, [11], 'plain', ['first', 'third']);
    expect((await operator.json('plan')).steps.map(({ kind }) => kind)).toContain('rewrite-secrets');
  });

  it('brings back the key that the cluster no longer has', async () => {
    const { lab, operator } = scene;
    await operator.succeed('etcd', 'restore', 'encrypted', '--yes');

    await expectStored(lab, [11], 'encrypted', ['first', 'second']);
    await operator.expectSettled();
  });
});
