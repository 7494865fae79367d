import { randomBytes, randomInt } from 'node:crypto';
import { type Runner, UPLOAD_MS } from './exec/runner.js';
import { script } from './exec/script.js';

export interface RelayedFile {
  /** Relative to the folder, and with no line break or backslash. */
  readonly path: string;
  readonly size: number;
  readonly mode: number;
  readonly sha256: string;
}

/** Files that one host passes to another, into the same folder. */
export interface Loan {
  readonly folder: string;
  readonly files: readonly RelayedFile[];
  /** The lender's. */
  readonly address: string;
}

/** The default range of NodePorts, which a cluster's firewalls are the most likely to leave open. */
const PORTS = [30_000, 32_768] as const;

/** Gets files from another host, over a connection that is encrypted and lasts for one transfer. */
export class Relay {
  constructor(private readonly runner: Runner) {}

  /** Returns the paths that have arrived with the right sum. */
  async borrow(lender: Relay, { folder, files, address }: Loan, connectTimeoutMs: number): Promise<Set<string>> {
    const paths = files.map(({ path }) => path);
    const both = { folder, paths, address, port: randomInt(...PORTS), key: randomBytes(32).toString('hex') };
    const own = {
      sizes: files.map(({ size }) => String(size)),
      modes: files.map(({ mode }) => mode.toString(8)),
      sums: files.map(({ sha256 }) => sha256),
      seconds: Math.ceil(connectTimeoutMs / 1000),
    };
    const options = { timeoutMs: UPLOAD_MS };
    const borrowing = this.runner.run('Getting files', script(['relay'], { ...both, ...own }, 'borrow'), options);

    // The lender listens until its input ends, as it also does if this process dies.
    async function* untilDone(): AsyncIterable<Uint8Array> {
      await borrowing.catch(() => undefined);
      yield Buffer.from('\n');
    }
    // The borrower alone knows what has arrived, and need not wait for a lender that has died since.
    lender.runner
      .run('Lending files', script(['relay'], both, 'lend'), { ...options, stdin: untilDone() })
      .catch(() => undefined);
    return new Set((await borrowing).split('\n').flatMap((line) => (line === '' ? [] : line.slice('./'.length))));
  }
}
