import { BuiltinTransport } from './builtin/transport.js';
import { TransportPool, type PoolOptions } from './transport-pool.js';

export type { PoolOptions };

/** The pool with the builtin transport. */
export class ShellPool extends TransportPool {
  constructor(options: PoolOptions) {
    super(options, (surroundings) => new BuiltinTransport(surroundings));
  }
}
