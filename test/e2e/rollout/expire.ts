import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { Lab } from '../../../tools/lab/lab.js';

const script = readFileSync(join(import.meta.dirname, 'expire.sh'), 'utf8');

/** As if a year had passed on these hosts, of which the first is a master. */
export async function expireCertificates(lab: Lab, hosts: number[]) {
  const { stdout: input } = await lab.sh(hosts[0], 'cat /etc/kubernetes/pki/ca.key');
  await Promise.all(hosts.map((n) => lab.sh(n, script, { input })));
  await expect(lab.kubectl(hosts[0], 'get', '--raw', '/version', '--request-timeout=3s')).rejects.toThrow();
}
