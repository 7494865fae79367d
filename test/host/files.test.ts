import { createHash } from 'node:crypto';
import { expect, it } from 'vitest';
import { encryptionConfig, generateKey, keyIn } from '../../src/host/encryption.js';
import { script } from '../../src/host/exec/script.js';
import { FILE_SCRIPTS, fileValues } from '../../src/host/files.js';
import { ENCRYPTION_CONFIG } from '../../src/model/encryption.js';
import { compareFiles } from '../../src/plan/rollout/files.js';
import { describeInSandbox, startSandbox } from './sandbox.js';

const file = (path: string, text: string, more = {}) => ({
  path,
  content: btoa(text),
  sha256: createHash('sha256').update(text).digest('hex'),
  ...{ mode: 0o644, owner: '0:0', roles: [], restart: [], secret: false, ...more },
});

describeInSandbox("the Clusterfile's files on a host", () => {
  async function start() {
    const sandbox = await startSandbox();
    const { machine, sh } = sandbox;
    await sh('touch /run/unit');
    const order = async (wanted) => ({ ...compareFiles(wanted, await machine.inspect(undefined, false)), wanted });
    const call = (text: string, values = {}) => sh(`set +e\n${script(FILE_SCRIPTS, values, text)}`);
    return { ...sandbox, order, call, place: async (wanted) => machine.files.place(await order(wanted), () => {}) };
  }

  it('are written byte for byte, and give way to what they replaced', async () => {
    const { sh, write, order, place } = await start();
    await write({ '/etc/theirs': 'theirs' });
    await sh('chmod 640 /etc/theirs');
    await place([file('/etc/theirs', 'first')]);
    const wanted = [
      file('/etc/theirs', 'second'),
      file('/etc/new/file', '\0$(x)\r\n', { mode: 0o600, restart: ['a', 'b'] }),
    ];
    await place(wanted);
    expect((await order(wanted)).files).toEqual([]);
    expect((await order([])).restarts).toEqual(['a', 'b']);

    await place([]);
    expect(await sh('cat /etc/theirs; stat -c " %a" /etc/theirs; ls -A /etc/new')).toBe('theirs 640');
    expect((await order([])).files).toEqual([]);
  });

  it('do not replace a link', async () => {
    const { sh, place } = await start();
    await sh('ln -s hosts /etc/link');
    await expect(place([file('/etc/link', 'ours')])).rejects.toThrow('is a link or a folder');
    expect(await sh('readlink /etc/link; cat /etc/hosts')).toBe('hosts\n127.0.0.1 localhost');
  });

  it('are rolled back to before the first of two unconfirmed changes', async () => {
    const { machine, sh, write, files, order, place, call } = await start();
    await write(['/etc/kubernetes/kubelet.conf', '/etc/theirs']);
    const good = [file('/etc/changed', 'good'), file('/etc/mode', 'same'), file('/etc/dropped', 'good')];
    await place(good);
    const before = await files();

    for (const text of ['bad', 'worse']) {
      const bad = ['/etc/changed', '/etc/added', '/etc/theirs'].map((path) => file(path, text, { restart: ['unit'] }));
      const values = fileValues(await order([...bad, file('/etc/mode', 'same', { mode: 0o600 })]));
      const change = 'mkdir -p "$ROLLBACK/$change/files" && note_restarts "${restarts[@]}" && update_files';
      await call(change, { ...values, change: 'configuration' });
    }
    expect((await machine.inspect(undefined, false)).unconfirmedRestarts).toContain('unit');
    await machine.upgrader.rollBack('configuration', () => {});

    expect(await order(good)).toMatchObject({ files: [], restarts: [] });
    expect(await files()).toEqual(before);
    expect(await sh('cat /etc/theirs')).toBe('content');
  });

  it("put a group's kubelet settings after the user's own patches", async () => {
    const { machine, sh, write } = await start();
    await write(['/etc/patches/kubeletconfiguration9+merge.yaml', '/etc/patches/etcd.json']);
    const documents = { init: {}, join: { patches: { directory: '/etc/patches' } } };
    const { join } = await machine.files.patchKubelet(documents as never, { maxPods: 5 });
    expect(await sh(`cat ${join.patches.directory}/*`)).toBe('contentcontent{"maxPods":5}');
  });

  it.each([true, false])('tell whether a master encrypts (%s), and never its key', async (writes) => {
    const { machine } = await start();
    const key = generateKey();
    await machine.encryption.writeConfig(encryptionConfig(key, writes));
    const facts = await machine.inspect(undefined, false);
    expect(facts.encryption.config).toEqual({ keyName: key.name, writes });
    expect(JSON.stringify(facts)).not.toContain(key.secret);
    expect(keyIn(await machine.encryption.readConfig())).toEqual(key);
  });

  it("take a backup's key, or none, in a restore", async () => {
    const { sh, write } = await start();
    const stage = '/var/lib/muster/rebuild/token';
    const plain = '    - kube-apiserver\n    - --secure-port=6443';
    const values = { token: 'token', etcd_dir: '' };
    const restore = () => sh(script(['control-plane', 'etcd-rebuild'], values, 'use_key_of_backup; use_key_of_backup'));
    await write({
      [`${stage}/kube-apiserver.yaml`]: plain,
      [`${stage}/files${ENCRYPTION_CONFIG}`]: 'old',
      [ENCRYPTION_CONFIG]: 'new',
    });

    await restore();
    expect(await sh(`cat ${ENCRYPTION_CONFIG}{,.before-token}`)).toBe('oldnew');
    expect(await sh(`grep encryption ${stage}/*.yaml`)).toBe(`- --encryption-provider-config=${ENCRYPTION_CONFIG}`);
    await sh(`rm -r ${stage}/files`);
    await restore();
    expect(await sh(`test ! -e ${ENCRYPTION_CONFIG}; cat ${stage}/*.yaml`)).toBe(plain.trim());
  });
});
