import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Duplex } from 'node:stream';
import { asStream } from '../tunnel/channel-stream.js';

const COMPLAINT_KEPT = 4096;

export interface ProxyProcess {
  readonly socket: Duplex;
  /** The end of its standard error. */
  complaint(): string;
}

/** Runs a ProxyCommand, whose standard input and output stand for the socket. */
export async function startProxyCommand(command: string, env: NodeJS.ProcessEnv): Promise<ProxyProcess> {
  const child = spawn('/bin/sh', ['-c', `exec ${command}`], { env });
  await once(child, 'spawn');
  const { stdin, stdout, stderr } = child;
  let complaint = '';
  stdin.on('error', () => {});
  stderr.on('data', (chunk: Buffer) => (complaint = (complaint + chunk.toString()).slice(-COMPLAINT_KEPT)));
  const ended = new Promise<undefined>((resolve) => child.once('close', () => resolve(undefined)));
  const discard = (): void => {
    child.kill();
    child.unref();
    for (const pipe of [stdin, stdout, stderr]) pipe.destroy();
  };
  const socket = asStream({ stdin, stdout, stderr, ended, discard }, new AbortController().signal);
  return { socket, complaint: () => complaint };
}
