import { once } from '../../util/once.js';
import type { Route } from '../config/route.js';
import type { Approach, Connection, Surroundings, Transport } from '../connection.js';
import { onAbort } from '../deadline.js';
import { BuiltinConnection } from './connection.js';
import { dial } from './dial.js';

/** SSH by the ssh2 package, inside this process. */
export class BuiltinTransport implements Transport {
  /** ssh2 is slow to load, so that is done while the hosts are dialled, and not before. */
  private readonly load = once(async () => {
    const [{ shakeHands }, { Keyring }] = await Promise.all([import('./handshake.js'), import('./keyring.js')]);
    return { shakeHands, keyring: new Keyring() };
  });

  constructor(private readonly surroundings: Surroundings) {}

  async approach(route: Route, bastion: Connection | undefined, signal: AbortSignal): Promise<Approach> {
    const { deadlines, knownHosts, inHandshakeSlot } = this.surroundings;
    const [socket, { shakeHands, keyring }] = await Promise.all([
      dial(route, bastion, this.surroundings, signal),
      this.load(),
    ]);

    const logIn: Approach['logIn'] = async (pinnedKey, closing) => {
      let connection: Connection | undefined;
      const close = (): unknown => (connection ? connection.close() : socket.destroy());
      const stopListening = onAbort(closing, close);
      try {
        const handshake = { route, hostKeys: knownHosts.policyFor(route, pinnedKey), keyring, deadlines };
        const link = await inHandshakeSlot(() => shakeHands(socket, handshake, closing));
        connection = new BuiltinConnection(route.address, link, deadlines);
        onAbort(connection.lost, stopListening);
        return connection;
      } catch (error) {
        stopListening();
        close();
        throw error;
      }
    };
    return { logIn, abandon: () => socket.destroy() };
  }
}
