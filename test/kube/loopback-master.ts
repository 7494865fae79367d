import { execFileSync } from 'node:child_process';
import { createServer } from 'node:https';
import { connect, type Socket } from 'node:net';
import { PassThrough, Duplex } from 'node:stream';
import { json } from 'node:stream/consumers';
import { sshError } from '../../src/ssh/failures.js';
import { listen, LOOPBACK } from '../ssh/network.js';

const subject = ['-subj', '/CN=master', '-addext', `subjectAltName=IP:${LOOPBACK}`];
const keyAndCertificate = execFileSync(
  'openssl',
  ['req', '-x509', '-newkey', 'ed25519', '-nodes', '-keyout', '-', ...subject],
  { encoding: 'utf8', stdio: ['ignore', 'pipe', 'ignore'] },
);
const [key, cert] = keyAndCertificate.split(/(?=-----BEGIN CERTIFICATE)/);
const kubeconfig = JSON.stringify({
  'current-context': 'admin',
  contexts: [{ name: 'admin', context: { cluster: 'lab', user: 'admin' } }],
  clusters: [{ name: 'lab', cluster: { 'certificate-authority-data': btoa(cert) } }],
  users: [{ name: 'admin', user: { 'client-certificate-data': btoa(cert), 'client-key-data': btoa(key) } }],
});

export const NEVER = new Promise<never>(() => {});

/** An HTTPS server on loopback, until the test ends. `answer` gives a status and a JSON body. */
export function serve(answer: (request: { method: string; path: string; body }) => Promise<[number, unknown]>) {
  const server = createServer({ key, cert }, async (request, response) => {
    const body = await json(request).catch(() => undefined);
    const [status, reply] = await answer({ method: request.method, path: request.url, body });
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(reply));
  });
  return listen(server);
}

/** Stands in for the SSH connection to a master. Its tunnels lead only to the loopback ports that `ports` maps to. */
export class LoopbackMaster {
  readonly masters = () => [[{ address: 'm1', nodeAddress: LOOPBACK, logins: [], ca: undefined }]];
  readonly shells = { open: async () => this, closeAll() {} } as never;
  private isCut = false;
  private readonly sockets: Socket[] = [];

  constructor(private readonly ports: Record<number, number>) {}

  /** Drops every packet from now on. */
  cut() {
    this.isCut = true;
    for (const socket of this.sockets) socket.unpipe().pause();
  }

  async run(script: string) {
    if (this.isCut) throw sshError('disconnected', 'Lost the connection to m1');
    const files = /for file in (.*?);/.exec(script)[1].split(' ');
    const contentOf = (file: string) => ({ crt: cert, key, conf: kubeconfig })[file.split('.')[1]] ?? '';
    return { code: 0, stdout: files.flatMap((file) => [contentOf(file), '0']).join('\0'), stderr: '' };
  }

  async tunnel(_host: string, port: number) {
    if (this.isCut) return NEVER;
    if (!this.ports[port]) throw sshError('tunnel-refused', `m1 cannot connect to port ${port}`);
    const socket = connect(this.ports[port], LOOPBACK).on('error', () => {});
    this.sockets.push(socket);
    return Duplex.from({ readable: socket.pipe(new PassThrough()), writable: socket }).on('error', () => {});
  }
}

/** A clock whose pauses take no time, and count `speed` times over. */
export function hastyClock(speed = 20) {
  let now = 0;
  return { now: () => now, sleep: async (ms: number) => void (now += ms * speed) };
}
