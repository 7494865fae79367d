import type { Route } from '../config/route.js';
import type { Approach, Connection, Surroundings, Transport } from '../connection.js';
import { onAbort } from '../deadline.js';
import { BuiltinConnection } from './connection.js';
import { dial } from './dial.js';
import { shakeHands } from './handshake.js';
import { Keyring } from './keyring.js';

/** SSH by the ssh2 package, inside this process. */
export class BuiltinTransport implements Transport {
  private readonly keyring = new Keyring();

  constructor(private readonly surroundings: Surroundings) {}

  async approach(route: Route, bastion: Connection | undefined, signal: AbortSignal): Promise<Approach> {
    const { deadlines, knownHosts, inHandshakeSlot } = this.surroundings;
    const socket = await dial(route, bastion, this.surroundings, signal);

    const logIn: Approach['logIn'] = async (pinnedKey, closing) => {
      let connection: Connection | undefined;
      const close = (): unknown => (connection ? connection.close() : socket.destroy());
      const stopListening = onAbort(closing, close);
      try {
        const handshake = { route, hostKeys: knownHosts.policyFor(route, pinnedKey), keyring: this.keyring, deadlines };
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
