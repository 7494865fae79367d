import { PassThrough } from 'node:stream';
import { finished } from 'node:stream/promises';
import { execa } from 'execa';
import type { Channel } from '../connection.js';

const COMPLAINT_KEPT = 4096;

/** An ssh process that carries one channel of a master's connection. */
export interface Client extends Channel {
  /** Resolves when there is output, or with `saying`, when its log has that. False if it ends first. */
  started(saying?: RegExp): Promise<boolean>;
  /** The end of its standard error. */
  complaint(): string;
}

export function startClient(sshArguments: readonly string[], env: NodeJS.ProcessEnv): Client {
  const ssh = execa('ssh', sshArguments, { env, extendEnv: false, detached: true, buffer: false, reject: false });
  // Node throws away the output of a process that exits before anyone reads it.
  const [stdout, stderr] = [ssh.stdout.pipe(new PassThrough()), ssh.stderr.pipe(new PassThrough())];
  let complaint = '';
  ssh.stderr.on('data', (chunk: Buffer) => (complaint = (complaint + chunk.toString()).slice(-COMPLAINT_KEPT)));
  ssh.stdin.on('error', () => {});
  const status = ssh.then(({ exitCode }) => {
    stdout.end();
    stderr.end();
    return exitCode;
  });

  return {
    stdin: ssh.stdin,
    stdout,
    stderr,
    ended: Promise.allSettled([finished(stdout), finished(stderr)]).then(() => status),
    complaint: () => complaint,
    started: (saying) =>
      new Promise((resolve) => {
        if (saying) ssh.stderr.on('data', () => saying.test(complaint) && resolve(true));
        ssh.stdout.once('data', () => resolve(true));
        void status.then(() => resolve(false));
      }),
    discard() {
      ssh.kill();
      // The master has these pipes too, and keeps them until the command on the host has ended.
      for (const pipe of [ssh.stdin, ssh.stdout, ssh.stderr]) pipe.destroy();
      stdout.removeAllListeners('data').resume();
      stderr.removeAllListeners('data').resume();
    },
  };
}
