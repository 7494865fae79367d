import { expect, it } from 'vitest';
import { script } from '../../src/host/exec/script.js';
import { IPV4_BRIDGE_FILTER, IPV4_FORWARDING, IPV6_FORWARDING } from '../../src/model/host-setup.js';
import { listSetupChanges } from '../../src/plan/setup/host.js';
import { describeInSandbox, startSandbox } from './sandbox.js';

const SETUP = {
  modules: ['overlay', 'br_netfilter', 'nf_conntrack'],
  sysctls: [IPV4_FORWARDING, IPV4_BRIDGE_FILTER],
  turnsSwapOff: true,
};

const FSTAB = `# /swapfile none swap sw 0 0
UUID=1 / ext4 defaults 0 1
/dev/vdb\tnone\tswap\tsw 0 0
/dev/vdc /mnt/swap ext4 defaults 0 2
`;

/** A kernel with overlay built in, nf_conntrack loaded, br_netfilter as a module, and swap on. */
const COMMANDS = {
  modprobe: `case $* in
    '--dry-run --quiet overlay') exit 1 ;;
    --dry-run*) ;;
    br_netfilter) mkdir /sys/module/$1 /proc/sys/net/bridge; echo 1 > /proc/sys/net/bridge/bridge-nf-call-iptables ;;
    '--remove br_netfilter') rm -r /sys/module/$2 /proc/sys/net/bridge ;;
    *) echo "modprobe $*" >> /etc/unexpected ;;
  esac`,
  swapoff: 'echo Filename > /proc/swaps',
  swapon: `awk '$3 == "swap" && !/^#/ { print $1 }' /etc/fstab >> /proc/swaps`,
  systemctl: `case $* in
    *LoadState*swap.target) echo loaded ;;
    '--quiet mask '*) ln -sf /dev/null /etc/$3 ;;
    '--quiet unmask '*) rm -f /etc/$3 ;;
    'reload NetworkManager') ls /etc/NetworkManager/conf.d > /run/network-manager-has ;;
    *firewalld) exit 1 ;;
  esac`,
};

describeInSandbox("a host's set-up", () => {
  async function start(commands = {}) {
    const host = await startSandbox();
    const { sh, write, machine } = host;
    // The machine's own settings are hidden before anything could write to them.
    await sh('mount -t tmpfs kernel /proc/sys; touch /run/swaps; mount --bind /run/swaps /proc/swaps');
    const all = Object.entries({ ...COMMANDS, ...commands });
    await write({
      ...Object.fromEntries(all.map(([name, body]) => [`/opt/bin/${name}`, `#!/bin/bash\n${body}\n`])),
      '/proc/swaps': 'Filename\n/dev/vdb\n',
      '/proc/sys/kernel/hostname': 'w1\n',
      '/proc/sys/kernel/panic': '0\n',
      '/proc/sys/net/ipv4/ip_forward': '0\n',
      '/proc/sys/fs/inotify/max_user_instances': '128\n',
      '/proc/sys/fs/inotify/max_user_watches': '9999999\n',
      '/sys/module/nf_conntrack/refcnt': '1\n',
      '/etc/fstab': FSTAB,
    });
    await sh('chmod +x /opt/bin/*');
    return {
      ...host,
      setUp: (setup = SETUP) => machine.configurer.setUp(setup, () => {}),
      changes: async () => listSetupChanges(await machine.inspect(undefined, false), SETUP),
      undo: () => sh(`set +e\n${script(['undo'], {}, 'undo_all')}`),
      state: () => sh('grep -r "" /proc/sys /proc/swaps /etc/fstab | sort; find /sys /etc | sort'),
      lines: (path: string) => sh(`grep -v '^# ' ${path}`),
    };
  }

  it('holds now and at the next boot, and a second run changes nothing', async () => {
    const { setUp, changes, lines, sh, state } = await start();
    await setUp();
    expect(await changes()).toEqual([]);
    expect(await lines('/etc/modules-load.d/muster.conf')).toBe('br_netfilter\nnf_conntrack');
    expect((await lines('/etc/sysctl.d/zz-muster.conf')).split('\n')).toEqual([
      'net/ipv4/ip_forward = 1',
      'net/bridge/bridge-nf-call-iptables = 1',
      'fs/inotify/max_user_instances = 8192',
    ]);
    expect(await sh('cat /etc/fstab')).toBe(FSTAB.replace('/dev/vdb', '#muster# /dev/vdb').trim());
    expect(await sh('cat /proc/swaps; readlink /etc/swap.target')).toBe('Filename\n/dev/null');
    const first = await state();
    await setUp();
    expect(await state()).toBe(first);
  });

  it("is taken back with what the kubelet changed, and keeps the operator's later lines in fstab", async () => {
    const { setUp, undo, state, sh } = await start();
    const addDisk = "echo '/dev/vdd /data xfs defaults 0 2' >> /etc/fstab";
    const found = await state();
    await setUp();
    await sh(`${addDisk}; echo 10 > /proc/sys/kernel/panic`);
    await undo();
    expect(await sh("tail -1 /etc/fstab; sed -i '$d' /etc/fstab")).toContain('/dev/vdd');
    expect(await state()).toBe(found);
  });

  it('shows what has been undone by hand, and repairs it', async () => {
    const { setUp, changes, sh } = await start();
    await setUp();
    await sh(`echo 0 > /proc/sys/net/ipv4/ip_forward; rm /etc/modules-load.d/muster.conf
      echo '/swap.img none swap sw 0 0' >> /etc/fstab`);
    expect(await changes()).toEqual([
      expect.stringContaining('write the files'),
      'set net.ipv4.ip_forward to 1',
      expect.stringContaining('turn swap off'),
    ]);
    await setUp();
    expect(await changes()).toEqual([]);
  });

  it('leaves swap on where the kubelet allows it', async () => {
    const { setUp, sh } = await start();
    await setUp({ ...SETUP, turnsSwapOff: false });
    expect(await sh('cat /proc/swaps /etc/fstab')).toBe(`Filename\n/dev/vdb\n${FSTAB}`.trim());
  });

  it('passes over a read-only limit, and names a read-only setting that the cluster needs', async () => {
    const { setUp, sh } = await start();
    await sh('mount --bind -o ro /proc/sys/fs /proc/sys/fs');
    await setUp();
    await sh('echo 0 > /proc/sys/net/ipv4/ip_forward; mount --bind -o ro /proc/sys/net /proc/sys/net');
    await expect(setUp()).rejects.toThrow('net.ipv4.ip_forward is read-only here');
  });

  it('keeps an IPv6 default route that comes from a router advertisement', async () => {
    const { setUp, write, lines } = await start({ ip: "echo 'default via fe80::1 dev eth0.7 proto ra metric 100'" });
    await write({ '/proc/sys/net/ipv6/conf/eth0.7/accept_ra': '1\n', '/proc/sys/net/ipv6/conf/all/forwarding': '0\n' });
    await setUp({ ...SETUP, sysctls: [IPV6_FORWARDING] });
    expect(await lines('/etc/sysctl.d/zz-muster.conf')).toContain(
      'net/ipv6/conf/eth0.7/accept_ra = 2\nnet/ipv6/conf/all/forwarding = 1',
    );
  });

  it('keeps forwarding on for a Docker that has come since', async () => {
    const { setUp, undo, sh } = await start();
    await setUp();
    await sh('ip link add docker0 type bridge');
    await undo();
    expect(await sh('cat /proc/sys/net/ipv4/ip_forward; ls /sys/module')).toBe('1\nbr_netfilter\nnf_conntrack');
  });

  it('has NetworkManager reload after its file comes, and after it goes', async () => {
    const { setUp, undo, sh, write, changes } = await start({ NetworkManager: '' });
    await write(['/etc/NetworkManager/conf.d/own.conf']);
    await setUp();
    expect(await changes()).toEqual([]);
    expect(await sh('cat /run/network-manager-has')).toBe('muster.conf\nown.conf');
    await undo();
    expect(await sh('cat /run/network-manager-has')).toBe('own.conf');
  });
});
