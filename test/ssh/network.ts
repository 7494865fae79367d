import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Server, type Socket } from 'node:net';
import { onTestFinished } from 'vitest';

export const LOOPBACK = '127.0.0.1';

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, LOOPBACK);
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

/** Listens until the test ends. */
export async function listen(server: Server, address = LOOPBACK): Promise<number> {
  server.on('connection', (socket: Socket) => sockets.push(socket.on('error', () => {})));
  const sockets: Socket[] = [];
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    server.close();
  });
  await once(server.listen(0, address), 'listening');
  return (server.address() as AddressInfo).port;
}

export interface Proxy {
  readonly port: number;
  /** The clients so far, dropped ones included. */
  readonly clients: Socket[];
  /** Stops passing bytes and closes nothing, as a power cut does. */
  freeze(): void;
  thaw(): void;
}

export async function startProxy(to: number, { dropFirst = 0, address = LOOPBACK } = {}): Promise<Proxy> {
  const clients: Socket[] = [];
  const pipes: [Socket, Socket][] = [];
  const server = createServer({ allowHalfOpen: true, noDelay: true }, (client) => {
    if (clients.push(client) <= dropFirst) return void client.end('Exceeded MaxStartups\r\n');
    const host = connect({ port: to, host: LOOPBACK, noDelay: true }).on('error', () => client.destroy());
    client.on('close', () => host.destroy());
    client.pipe(host).pipe(client);
    pipes.push([client, host], [host, client]);
  });
  return {
    port: await listen(server, address),
    clients,
    freeze: () => pipes.forEach(([from, into]) => from.unpipe(into)),
    thaw: () => pipes.forEach(([from, into]) => from.pipe(into)),
  };
}

const NEVER_ACCEPT = `const server = require('net').createServer().listen({ host: process.argv[1], port: 0, backlog: 1 }, () => {
  require('fs').writeSync(1, String(server.address().port));
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 120000);
  process.exit();
})`;

/** A port that ignores connections, as a dead host does: Linux drops them once a listener's queue is full. */
export async function silentPort(address = LOOPBACK): Promise<number> {
  const listener = spawn(process.execPath, ['-e', NEVER_ACCEPT, address]);
  const port = Number(String(await once(listener.stdout, 'data')));
  const fillers = [connect(port, address), connect(port, address)];
  onTestFinished(() => {
    for (const filler of fillers) filler.destroy();
    listener.kill();
  });
  await Promise.all(fillers.map((filler) => once(filler, 'connect')));
  return port;
}
