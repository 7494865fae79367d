import { expect, it } from 'vitest';
import { script } from '../../src/host/exec/script.js';
import { describeInSandbox, startSandbox } from './sandbox.js';

const HASH = '0123456789abcdef0123456789abcdef';
const UUID = '01234567-89ab-cdef-0123-456789abcdef';

describeInSandbox("the control plane's etcd", () => {
  it.each([
    [true, `0::/kubepods/burstable/pod${HASH}/c`, 2379],
    [true, `0::/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod${HASH}.slice/cri-c.scope`, 2379],
    [false, `0::/kubepods/burstable/pod${HASH}/c`, 2382],
    [false, `0::/kubepods/besteffort/pod${UUID}/c`, 2379],
    [false, `0::/kubepods.slice/kubepods-pod${UUID.replaceAll('-', '_')}.slice/cri-c.scope`, 2379],
    [false, '0::/system.slice/etcd.service', 2379],
  ])('is (%s) a process in %s on port %i', async (isIt, cgroup, port) => {
    const { sh, write } = await startSandbox();
    await write({ '/opt/bin/etcd': '#!/bin/bash\ntouch /run/started; sleep 60\n', '/run/cgroup': `${cgroup}\n` });
    const pid = await sh(`chmod +x /opt/bin/etcd; etcd --listen-client-urls=https://127.0.0.1:${port} &> /dev/null &
      until [ -e /run/started ]; do sleep 0.01; done; mount --bind /run/cgroup /proc/$!/cgroup; echo $!`);
    expect(await sh(script(['control-plane'], {}, 'pid_of etcd'))).toBe(isIt ? pid : '');
  });
});

describeInSandbox('a restore tool', () => {
  const tool = (version: string, flags: string) =>
    `#!/bin/bash\nif [ "$1" = version ]; then echo 'etcdutl version: ${version}'; else echo '${flags}'; fi\n`;

  it.each([
    ['found', tool('3.6.1', '--data-dir --bump-revision')],
    ['old', tool('3.6.1', '--data-dir')],
    ['none', tool('3.5.21', '--data-dir --bump-revision')],
    ['none', tool('3.6.4', 'save')],
  ])('is %s for etcd 3.6.4 in the case %#', async (verdict, text) => {
    const { machine, sh, write } = await startSandbox();
    await write({ '/root/etcd-v3/etcdutl': text });
    await sh('mkdir -p /var/lib/muster/uploads; tar -C /root -czf /var/lib/muster/uploads/etcd.tar.gz etcd-v3');
    expect(await machine.etcd.unpackTool('etcd.tar.gz', 'registry.k8s.io/etcd:3.6.4-0', () => {})).toBe(verdict);
  });
});
