import { BuiltinTransport } from '../builtin/transport.js';
import { type PoolOptions, TransportPool } from './pool.js';

export type { PoolOptions };

/** The pool with the builtin transport. */
export class ShellPool extends TransportPool {
  constructor(options: PoolOptions) {
    super(options, (surroundings) => new BuiltinTransport(surroundings));
  }
}
