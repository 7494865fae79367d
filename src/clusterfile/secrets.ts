import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import type { DesiredCluster } from '../model/desired.js';
import type { Login, SecretField, SecretReference } from '../model/login.js';
import { decodeText, REPLACEMENT_CHARACTER } from './encoding.js';
import { referenceKey, SECRET_FIELDS } from './read/login.js';

interface SecretContext {
  readonly env: Readonly<Record<string, string | undefined>>;
  /** Where commands run: the Clusterfile's folder. */
  readonly cwd: string;
  readonly timeoutMs?: number;
}

type Outcome = { readonly value: string } | { readonly failure: string };

/** Long enough to unlock a password manager. */
const TIMEOUT_MS = 60_000;
const MAX_SECRET_BYTES = 64 * 1024;

/** Fills in the secrets that logins refer to, and asks for each only once. */
export class SecretResolver {
  /** A secret that cannot be read is only a warning, because the recorded value may still work. */
  readonly warnings: string[] = [];
  private readonly values = new Map<string, string | undefined>();

  constructor(private readonly context: SecretContext) {}

  async fill(cluster: DesiredCluster): Promise<DesiredCluster> {
    // One at a time, because a command may ask something on the terminal.
    for (const { address, login } of cluster.hosts) {
      for (const field of SECRET_FIELDS) {
        const reference = login.references?.[field];
        if (!reference || this.values.has(keyOf(reference))) continue;
        const outcome = await resolve(reference, this.context);
        const value = 'value' in outcome && outcome.value !== '' ? outcome.value : undefined;
        const failure = 'failure' in outcome ? outcome.failure : 'it is empty';
        if (value === undefined)
          this.warnings.push(`No secret from ${describe(reference, field, address)}: ${failure}.`);
        this.values.set(keyOf(reference), value);
      }
    }
    return {
      ...cluster,
      hosts: cluster.hosts.map((host) => ({ ...host, login: withValues(host.login, this.values) })),
    };
  }
}

function withValues(login: Login, values: ReadonlyMap<string, string | undefined>): Login {
  return SECRET_FIELDS.reduce((filled, field) => {
    const reference = login.references?.[field];
    const value = reference && values.get(keyOf(reference));
    return value === undefined ? filled : { ...filled, [field]: value };
  }, login);
}

function keyOf({ from, source }: SecretReference): string {
  return `${from} ${source}`;
}

/** A command is named by its place in the file, because its text may hold a secret. */
function describe({ from, source }: SecretReference, field: SecretField, address: string): string {
  if (from === 'command') return `the ${referenceKey(field, from)} of ${address}`;
  return `the ${from === 'env' ? 'variable' : from} ${JSON.stringify(source)}`;
}

async function resolve({ from, source }: SecretReference, context: SecretContext): Promise<Outcome> {
  if (from === 'env') {
    const value = Object.hasOwn(context.env, source) ? context.env[source] : undefined;
    return value === undefined ? { failure: 'it is not set' } : withoutNewline(value);
  }
  const deadline = AbortSignal.timeout(context.timeoutMs ?? TIMEOUT_MS);
  const outcome = await (from === 'file' ? readFile(source, deadline) : run(source, context, deadline));
  return deadline.aborted ? { failure: 'it took too long' } : outcome;
}

async function readFile(path: string, signal: AbortSignal): Promise<Outcome> {
  try {
    const bytes = await buffer(createReadStream(path, { end: MAX_SECRET_BYTES, signal }));
    return bytes.length > MAX_SECRET_BYTES ? { failure: 'it is too large' } : decodeSecret(bytes);
  } catch (error) {
    return { failure: `it cannot be read (${(error as NodeJS.ErrnoException).code})` };
  }
}

/** Nothing that the command prints is repeated: a failing one may print the secret. */
async function run(command: string, { env, cwd }: SecretContext, deadline: AbortSignal): Promise<Outcome> {
  const { execa } = await import('execa');
  const subprocess = execa(command, {
    shell: true,
    cwd,
    env: { ...env, MUSTER_STATE_KEY: undefined },
    extendEnv: false,
    encoding: 'buffer',
    stdin: 'ignore',
    stderr: 'ignore',
    cancelSignal: deadline,
    maxBuffer: MAX_SECRET_BYTES,
    stripFinalNewline: false,
    reject: false,
  });
  // A child of the shell would otherwise hold the pipe open.
  deadline.addEventListener('abort', () => subprocess.stdout.destroy());
  const { failed, isMaxBuffer, exitCode, stdout } = await subprocess;
  if (!failed) return decodeSecret(stdout);
  if (isMaxBuffer) return { failure: 'it printed too much' };
  return { failure: exitCode === undefined ? 'it did not finish' : `it exited with ${exitCode}` };
}

function decodeSecret(bytes: Uint8Array): Outcome {
  const text = decodeText(bytes);
  if (text.includes('\0')) return { failure: 'it is binary, or UTF-16 with no byte order mark' };
  const line = text.split('\n').findIndex((each) => each.includes(REPLACEMENT_CHARACTER)) + 1;
  return line > 0 ? { failure: `line ${line} has bytes that are not UTF-8` } : withoutNewline(text);
}

function withoutNewline(text: string): Outcome {
  return { value: text.replace(/\r?\n$/, '') };
}
