import { Readable } from 'node:stream';
import { beforeAll, beforeEach, expect, it } from 'vitest';
import { Machine } from '../../src/host/machine.js';
import { payload, READ_SCRIPT } from '../../src/ssh/exec/launcher.js';
import { eventually } from './support/checks.js';
import { describeOnLab } from './support/describe-on-lab.js';
import { stage } from './support/stage.js';

const FOLDER = '/var/lib/some files';
const SECRET = 'not-for-the-wire';

describeOnLab('a host that borrows files from another', () => {
  const scene = stage([11, 12], { name: 'relay' });
  let files;

  /** The host by way of its console. */
  function machineOf(n: number) {
    async function run(script: string, { stdin = [] }) {
      const input = Readable.from([[payload(script)], stdin].map((part) => Readable.from(part))).flatMap(
        (part) => part,
      );
      const loader = `export LC_ALL=C; ${READ_SCRIPT}`;
      const { exitCode, stdout, stderr } = await scene.lab.sh(n, loader, { input, reject: false });
      return { code: exitCode, stdout, stderr };
    }
    return new Machine({ address: `h${n}`, run } as never);
  }

  const borrow = async () => [
    ...(await machineOf(12).relay.borrow(
      machineOf(11).relay,
      { folder: FOLDER, files, address: scene.lab.address(11) },
      1000,
    )),
  ];
  const sh = async (n: number, script: string) => (await scene.lab.sh(n, `cd '${FOLDER}' && ${script}`)).stdout;
  const list = (n: number) => sh(n, `find . -type f -printf '%m ' -exec sha256sum {} \\; | sort`);
  const leftovers =
    'ss -Hltnp | grep socket-activ; pgrep -l "openssl|xargs"; ls -d /run/muster.* .muster* 2> /dev/null; true';

  beforeAll(() => scene.lab.sh(12, `mkdir '${FOLDER}'`));
  beforeEach(async () => {
    await scene.lab.sh(11, `rm -rf '${FOLDER}' /usr/local/bin/*; mkdir -p '${FOLDER}/bin'`);
    await sh(12, 'rm -rf ./* /usr/local/bin/*');
    await sh(
      11,
      `head -c 20M /dev/urandom > bin/big; chmod 755 bin/big; echo ${SECRET} > "-a b'c"; chmod 600 ./-a*; : > empty; echo > last`,
    );
    files = [];
    for (const path of ['bin/big', "-a b'c", 'empty', 'last']) {
      const [size, mode, sha256] = (await sh(11, `stat -c '%s %a' "./${path}"; sha256sum "./${path}"`)).split(/\s/);
      files.push({ path, size: Number(size), mode: parseInt(mode, 8), sha256 });
    }
  });

  it('gets them with their modes, and neither host keeps a trace', async () => {
    expect((await borrow()).sort()).toEqual(files.map(({ path }) => path).sort());
    expect(await list(12)).toBe(await list(11));
    for (const n of [11, 12]) await eventually(() => sh(n, leftovers), 10).toBe('');
  });

  it('reads nothing from the wire that another could', async () => {
    const tap = '#!/bin/bash\ntee /root/wire | /usr/bin/openssl "$@"';
    await scene.lab.sh(12, 'install /dev/stdin /usr/local/bin/openssl', { input: tap });
    expect(await borrow()).toHaveLength(4);
    expect(Number(await sh(12, 'wc -c < /root/wire'))).toBeGreaterThan(20 * 2 ** 20);
    expect(await sh(12, `grep -c ${SECRET} /root/wire || true`)).toBe('0');
  });

  it('takes no file that has changed, and keeps the one that it had', async () => {
    await sh(11, 'echo -n x > last');
    await sh(12, 'echo mine > last');
    expect((await borrow()).sort()).toEqual(["-a b'c", 'bin/big', 'empty']);
    expect(await sh(12, 'cat last')).toBe('mine');
  });

  it('gives up on a lender that stalls, and that one stops listening', async () => {
    const stall = '#!/bin/bash\n/usr/bin/openssl "$@" | head -c 1M; exec -a openssl sleep 600';
    await scene.lab.sh(11, 'install /dev/stdin /usr/local/bin/openssl', { input: stall });
    expect(await borrow()).toEqual(['empty']);
    for (const n of [11, 12])
      await eventually(() => sh(n, `${leftovers}; pgrep -f "^openssl 600" || true`), 10).toBe('');
  });

  it('says so if a firewall is in the way', async () => {
    await sh(11, 'iptables -A INPUT -p tcp --dport 30000:32767 -j DROP');
    await expect(borrow()).rejects.toThrow(/cannot connect to port 3\d+ of /);
  });
});
