import type { Duplex } from 'node:stream';
import { type Limit, within } from '../deadline.js';

const MAX_GREETING_BYTES = 64 * 1024;

interface Greeting {
  readonly greeted: boolean;
  readonly said: string;
}

/** Waits for an SSH server to speak, and puts its words back. Without a greeting the socket is destroyed. */
export async function readGreeting(socket: Duplex, limit: Limit): Promise<Greeting> {
  let greeting: Greeting | undefined;
  try {
    greeting = await within(limit, () => listen(socket));
    return greeting;
  } finally {
    if (!greeting?.greeted) socket.destroy();
  }
}

function listen(socket: Duplex): Promise<Greeting> {
  return new Promise((resolve) => {
    let said = '';
    const hear = (chunk: Buffer): void => {
      said += chunk.toString('latin1');
      const greeted = /^SSH-/m.test(said);
      if (!greeted && said.length < MAX_GREETING_BYTES) return;
      socket.off('data', hear).pause().unshift(said, 'latin1');
      resolve({ greeted, said });
    };
    socket.on('data', hear).once('close', () => resolve({ greeted: false, said }));
  });
}
