import type { Shell } from '../../model/shell.js';
import { fingerprintOf } from '../../util/pem.js';
import type { Master } from './master-failover.js';

/** Under /etc/kubernetes. */
const FILES = [
  'pki/ca.crt',
  'pki/muster/history',
  'admin.conf',
  'pki/etcd/ca.crt',
  'pki/etcd/healthcheck-client.crt',
  'pki/etcd/healthcheck-client.key',
] as const;

type File = (typeof FILES)[number];

/** For each file: its content or else the error, and then the status of cat. */
const PRINT = `for file in ${FILES.join(' ')}; do cat "/etc/kubernetes/$file" 2>&1; printf '\\0%s\\0' $?; done`;

/** The API's client and etcd's start at the same moment, and a second script would cost two more round trips. */
const reading = new WeakMap<Shell, Promise<string[]>>();

/** Reads files from a master that has the CA that it should. */
export async function readCredentials(shell: Shell, master: Master, files: readonly File[]): Promise<string[]> {
  const read = reading.get(shell) ?? readAll(shell).finally(() => reading.delete(shell));
  reading.set(shell, read);
  const fields = await read;
  const resultOf = (file: File): string[] => fields.slice(2 * FILES.indexOf(file));
  const contentOf = (file: File): string => {
    const [text = '', status] = resultOf(file);
    if (status !== '0') throw new Error(`${master.address}: ${text.trim()}`);
    return text;
  };

  const [ca = '', ...contents] = (['pki/ca.crt', ...files] as const).map(contentOf);
  const history = resultOf('pki/muster/history')[0]?.split(' ') ?? [];
  const firstCa = history.includes(fingerprintOf(ca)) ? history[0] : fingerprintOf(ca);
  if (master.ca !== undefined && firstCa !== master.ca)
    throw new Error(`${master.address} has the CA of another cluster`);
  return contents;
}

async function readAll(shell: Shell): Promise<string[]> {
  return (await shell.run(PRINT, { timeoutMs: 20_000 })).stdout.split('\0');
}
