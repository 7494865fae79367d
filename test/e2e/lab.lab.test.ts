import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { execa } from 'execa';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { differences, Lab } from '../../tools/lab/lab.js';
import { Site } from '../../tools/lab/site.js';
import { cgroupsOf, namespacesOf } from '../../tools/lab/teardown.js';
import { describeOnLab } from './support/describe-on-lab.js';

describeOnLab('the lab', () => {
  let lab: Lab;

  beforeAll(async () => {
    lab = await Lab.start({ name: 'self-test', except: { 13: 'stock' } });
    await lab.on(11, 12);
  });
  afterAll(() => lab?.down());

  const readBanner = (address: string) => `timeout 2 bash -c 'head -c 3 < /dev/tcp/${address}/22' || echo "exit $?"`;
  const fromOperator = async (address: string) => (await lab.run('bash', ['-c', readBanner(address)])).stdout;
  const fromHost = async (n: number, address: string) => (await lab.sh(n, readBanner(address))).stdout;
  const silence = 'exit 124';

  it('has no link or route to another network', async () => {
    const ip = async (...args: string[]) => JSON.parse((await lab.run('ip', ['-json', ...args])).stdout);
    const routes: { dst: string }[] = await ip('route');
    const links: { ifname: string; link_netnsid?: number }[] = await ip('link', 'show', 'up');
    const namespaces: { name: string; id?: number }[] = await ip('netns', 'list');
    const farEnd = (id?: number) => (id === undefined ? 'none' : namespaces.find((each) => each.id === id)?.name);

    expect(routes.map((route) => route.dst)).toEqual(['198.18.0.0/24', '198.19.0.0/24']);
    expect(Object.fromEntries(links.map((link) => [link.ifname, farEnd(link.link_netnsid)]))).toEqual({
      lo: 'none',
      br0: 'none',
      br1: 'none',
      'h11-eth0': `muster.${lab.name}.h11`,
      'h12-eth0': `muster.${lab.name}.h12`,
    });
    const { stdout } = await lab.sh(11, 'ip -brief link show up');
    expect(stdout.match(/^\w+/gm)).toEqual(['lo', 'eth0']);
  });

  it('lets root in with the key, and ops use sudo', async () => {
    const options = ['-F', '/dev/null', '-o', 'StrictHostKeyChecking=no', '-o', 'UserKnownHostsFile=/dev/null'];
    const script = 'echo ops-11 | runuser -u ops -- sudo -S id -un';
    const { stdout } = await lab.run('ssh', [...options, '-i', lab.keyPath, `root@${lab.address(11)}`, script]);
    expect(stdout).toBe('root');
  });

  it('keeps the disk and a second NIC through a power cut', async () => {
    await lab.addNic(12);
    expect(await fromOperator(lab.secondAddress(12))).toBe('SSH');
    await lab.sh(12, 'tee /etc/kept /var/kept /run/lost', { input: 'data\n' });

    await lab.off(12);
    expect(await fromOperator(lab.secondAddress(12))).toBe(silence);
    await lab.on(12);

    expect((await lab.sh(12, 'cat /etc/kept /var/kept /run/lost', { reject: false })).stdout).toBe('data\ndata');
    expect(await fromOperator(lab.secondAddress(12))).toBe('SSH');
  });

  it('gives a reinstalled host another host key and machine ID', async () => {
    const script = 'cat /etc/ssh/ssh_host_ed25519_key.pub /etc/machine-id';
    const identity = async () => (await lab.sh(12, script, { lines: true })).stdout;
    const before = await identity();
    await lab.reinstall(12);
    expect(new Set([...before, ...(await identity())]).size).toBe(4);
  });

  it('hides a host from the operator alone', async () => {
    await lab.hideFromOperator(11);
    expect(await fromOperator(lab.address(11))).toBe(silence);
    expect(await fromHost(12, lab.address(11))).toBe('SSH');
    await lab.showToOperator(11);
    expect(await fromOperator(lab.address(11))).toBe('SSH');
  });

  it('cuts a host off from its peers and heals it', async () => {
    await lab.cut(11);
    expect(await fromHost(12, lab.address(11))).toBe(silence);
    await lab.heal(11);
    expect(await fromHost(12, lab.address(11))).toBe('SSH');
  });

  it('has a stock host that installs from the mirror until it is cut off, and shows what changed', async () => {
    await lab.on(13);
    onTestFinished(() => lab.scrap(13));
    const before = await lab.snapshot(13);
    expect((await lab.sh(13, 'command -v containerd runc kubeadm iptables || echo none')).stdout).toBe('none');

    const { url, registryUrl, versions } = lab.mirror;
    const runc = `github.com/opencontainers/runc/releases/download/v${versions.runc}/runc.amd64`;
    await lab.sh(13, 'apt-get update && apt-get install --yes ethtool && sysctl net.ipv4.ip_forward=1');
    await lab.sh(13, `curl --fail -o /opt/runc ${url}/${runc}`);
    await lab.sh(13, `curl --fail ${registryUrl}/v2/busybox/tags/list`);
    expect(await lab.mirror.requests()).toContainEqual({ from: lab.address(13), path: runc });
    expect(differences(before, await lab.snapshot(13))).toEqual(
      expect.arrayContaining([
        expect.stringMatching(/^\+ package ethtool /),
        expect.stringMatching(/^\+ file \/opt\/runc /),
        '+ sysctl net.ipv4.ip_forward = 1',
      ]),
    );

    await lab.mirror.cut();
    for (const server of [url, registryUrl]) {
      await expect(lab.sh(13, `curl ${server}`)).rejects.toThrow('Failed to connect');
      await expect(lab.run('curl', ['--noproxy', '*', server])).rejects.toThrow('Failed to connect');
    }
    await lab.mirror.heal();

    await lab.sh(13, 'apt-get purge --yes --autoremove ethtool && rm /opt/runc');
    await lab.reboot(13);
    expect(differences(before, await lab.snapshot(13))).toEqual([]);
  });

  it('leaves nothing behind a killed owner, and spares the lab beside it', async () => {
    const script = `import { Lab } from '../../tools/lab/lab.js';
      const lab = await Lab.start({ name: 'killed' });
      await lab.on(11);
      const program = lab.run('sleep', ['600']);
      console.log(lab.name, program.pid);`;
    const options = { cwd: import.meta.dirname, reject: false };
    const owner = execa(options)`${process.execPath} --import tsx --input-type=module --eval ${script}`;
    onTestFinished(() => void owner.kill());
    const [line] = await Promise.race([once(owner.stdout, 'data'), owner.then(({ stderr }) => expect.fail(stderr))]);
    const [name = '', pid] = String(line).trim().split(' ');

    const site = new Site(name);
    const traces = async () => ({
      folder: existsSync(site.directory),
      mounts: readFileSync('/proc/mounts', 'utf8').includes(name),
      namespaces: (await namespacesOf(site)).length > 0,
      cgroups: (await cgroupsOf(site)).length > 0,
      program: existsSync(`/proc/${pid}/exe`),
    });
    expect(Object.values(await traces())).not.toContain(false);

    owner.kill('SIGKILL');
    await expect
      .poll(traces, { timeout: 30_000, interval: 500 })
      .toEqual({ folder: false, mounts: false, namespaces: false, cgroups: false, program: false });
    expect(await fromOperator(lab.address(11))).toBe('SSH');
  });
});
