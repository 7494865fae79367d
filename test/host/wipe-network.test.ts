import { expect, it } from 'vitest';
import { script } from '../../src/host/exec/script.js';
import { describeInSandbox, startSandbox } from './sandbox.js';

const SERVICES = `-A -t 10.96.0.1:443 -s rr
-a -t 10.96.0.1:443 -r 192.0.2.11:6443 -m -w 1
-A -u 192.0.2.21:30053 -s rr
-A -t 192.0.2.21:80 -s rr
`;

describeInSandbox("a wipe's care for the kernel", () => {
  async function start(commands: Record<string, string>) {
    const host = await startSandbox();
    const files = Object.entries(commands).map(([name, body]) => [`/opt/bin/${name}`, `#!/bin/bash\n${body}\n`]);
    await host.write({ ...Object.fromEntries(files), '/run/services': SERVICES });
    await host.sh(`chmod +x /opt/bin/*; ip link add kube-ipvs0 type bridge; ip address add 10.96.0.1/32 dev kube-ipvs0
      mount -t tmpfs kernel /proc; mkdir /proc/net; echo 'TCP  0A600001:01BB rr' > /proc/net/ip_vs`);
    // The machine that runs the test may have the commands that this host is to lack.
    const has = `has() { [ -e "/opt/bin/$1" ]; }`;
    return {
      ...host,
      wipe: (call: string) => host.sh(`set +e\n${script(['wipe-network'], {}, `${has}; ${call}; true`)}`),
    };
  }

  it("deletes the IPVS services of Services and NodePorts, and not the operator's", async () => {
    const { wipe } = await start({ ipvsadm: '[ "$1" = --save ] && cat /run/services || cat' });
    expect(await wipe('wipe_ipvs')).toBe('-D -t 10.96.0.1:443\n-D -u 192.0.2.21:30053');
  });

  it('names them where it has no ipvsadm', async () => {
    const { wipe } = await start({});
    expect(await wipe('wipe_ipvs')).toMatch(/^Kept: kube-proxy's IPVS services/);
  });

  it("stops the kubelet's slices, and deletes its cgroups and no others", async () => {
    const { wipe, sh } = await start({ systemctl: 'echo "$*"' });
    await sh('mkdir -p /sys/fs/cgroup/{kubepods.slice/a.slice,memory/{kubepods/burstable,docker/kubepods}}');
    expect(await wipe('wipe_cgroups')).toBe('stop kubepods*.slice');
    expect(await sh('find /sys -name "kubepods*"')).toBe('/sys/fs/cgroup/memory/docker/kubepods');
  });
});
