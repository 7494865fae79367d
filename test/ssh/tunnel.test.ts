import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { Agent, createServer as createHttpsServer, request } from 'node:https';
import { createServer } from 'node:net';
import { buffer, text } from 'node:stream/consumers';
import { connect } from 'node:tls';
import { describe, expect, it } from 'vitest';
import type { Shell } from '../../src/model/shell.js';
import { TunnelledHttps } from '../../src/ssh/tunnel/https.js';
import { freePort, listen, LOOPBACK } from './network.js';
import { failureOf, open, PATIENTLY } from './pools.js';
import { PASSWORD, useMachine } from './sshd.js';

const ports: Record<string, number> = {};
let pem: Buffer;
const machine = useMachine(async () => {
  for (const forwarding of ['yes', 'no']) {
    ports[forwarding] = (await machine.startSshd(`AllowTcpForwarding ${forwarding}`, 'MaxSessions 1')).port;
  }
  const files = ['-keyout', machine.path('tls.key'), '-out', machine.path('tls.crt')];
  execFileSync(
    'openssl',
    [
      'req',
      '-x509',
      '-newkey',
      'ed25519',
      '-nodes',
      '-subj',
      '/CN=api',
      '-addext',
      'subjectAltName=DNS:api,IP:127.0.0.1',
      ...files,
    ],
    {
      stdio: 'ignore',
    },
  );
  pem = Buffer.concat([readFileSync(machine.path('tls.key')), readFileSync(machine.path('tls.crt'))]);
});

describe.each([
  ['yes', 'root', 'builtin'],
  ['no', 'root', 'builtin'],
  ['no', 'noisy', 'builtin'],
  ['yes', 'root', 'system'],
  ['no', 'root', 'system'],
] as const)('a tunnel with AllowTcpForwarding %s, as %s, by the %s transport', (forwarding, user, transport) => {
  const openShell = (): Promise<Shell> =>
    open({ user, port: ports[forwarding], keyPath: machine.path('key'), password: PASSWORD }, { transport });

  it('carries requests of an https agent that keeps its connection', async () => {
    const shell = await openShell();
    const server = createHttpsServer({ key: pem, cert: pem }, (incoming, reply) => incoming.pipe(reply));
    const socket = await shell.tunnel(LOOPBACK, await listen(server));
    const agent = new Agent({ keepAlive: true, maxSockets: 1 });
    agent.createConnection = () => connect({ socket, ca: pem, servername: 'api' });

    for (const body of [randomBytes(5_000_000), Buffer.from('again')]) {
      const [response] = await once(request({ agent, host: LOOPBACK, method: 'POST' }).end(body), 'response');
      expect((await buffer(response)).equals(body)).toBe(true);
    }
    agent.destroy();
  });

  it('delivers what the far end said before it closed, and then closes', async () => {
    const port = await listen(createServer((socket) => socket.end('hello')));
    const tunnel = await (await openShell()).tunnel(LOOPBACK, port);
    const closed = new Promise((resolve) => tunnel.once('close', resolve));
    expect(await text(tunnel)).toBe('hello');
    await closed;
  });

  it('closes the far end when it is destroyed, and gives its session back', async () => {
    const shell = await openShell();
    const server = createServer();
    const farEndClosed = once(server, 'connection').then(([socket]) => once(socket.resume(), 'close'));
    (await shell.tunnel(LOOPBACK, await listen(server))).destroy();
    await farEndClosed;
    expect((await shell.run('true', PATIENTLY)).code).toBe(0);
  });

  it('is refused by a closed port', async () => {
    const error = await failureOf((await openShell()).tunnel(LOOPBACK, await freePort()));
    expect(error.failure).toBe('tunnel-refused');
    expect(error.message).toContain('Connection refused');
  });
});

it('serves two busy HTTPS clients and commands with MaxSessions 2 and no forwarding', async () => {
  const { port } = await machine.startSshd('AllowTcpForwarding no', 'MaxSessions 2');
  const shell = await open({ port, password: PASSWORD });
  const server = createHttpsServer({ key: pem, cert: pem }, (_, reply) => reply.end('ok'));
  const exchange = { method: 'GET', url: `https://${LOOPBACK}:${await listen(server)}/`, ...PATIENTLY };
  const identity = { ca: String(pem), cert: String(pem), key: String(pem) };
  const clients = [new TunnelledHttps(shell, identity), new TunnelledHttps(shell, identity)];
  for (const client of clients) client.preconnect(LOOPBACK, Number(new URL(exchange.url).port), 10);
  const requests = clients.flatMap((client) => Array.from({ length: 10 }, () => client.send(exchange)));
  const [during, ...responses] = await Promise.all([shell.run('echo ran', PATIENTLY), ...requests]);
  expect(responses.map(({ body }) => body)).toEqual(Array(20).fill('ok'));
  expect([during.stdout, (await shell.run('echo ran', PATIENTLY)).stdout]).toEqual(['ran\n', 'ran\n']);
});

it('opens connections while the identity is on its way, and sends the requests through those', async () => {
  const shell = await open({ port: (await machine.startSshd()).port, password: PASSWORD });
  const server = createHttpsServer({ key: pem, cert: pem }, (_, reply) => reply.end('ok'));
  const port = await listen(server);
  let connections = 0;
  const identity = new Promise<void>((resolve) => server.on('connection', () => ++connections === 3 && resolve()));
  const client = new TunnelledHttps(
    shell,
    identity.then(() => ({ ca: String(pem), cert: String(pem), key: String(pem) })),
  );
  client.preconnect(LOOPBACK, port, 3);
  await identity;

  const requests = [1, 2, 3].map(() =>
    client.send({ method: 'GET', url: `https://${LOOPBACK}:${port}/`, ...PATIENTLY }),
  );
  expect((await Promise.all(requests)).map(({ body }) => body)).toEqual(['ok', 'ok', 'ok']);
  expect(connections).toBe(3);
});
