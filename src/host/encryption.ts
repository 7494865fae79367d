import { randomBytes } from 'node:crypto';
import type { Runner } from './exec/runner.js';
import { script } from './exec/script.js';
import { FILE_SCRIPTS } from './files.js';

export interface EncryptionKey {
  readonly name: string;
  /** 32 bytes, in base64. */
  readonly secret: string;
}

/** muster's EncryptionConfiguration on a master. The key is only there and in backups, since the record is in etcd. */
export class Encryption {
  constructor(private readonly runner: Runner) {}

  async readConfig(): Promise<string | undefined> {
    const read = script([], {}, '[ ! -e "$ENCRYPTION" ] || cat "$ENCRYPTION"');
    return (await this.runner.run('Reading the encryption key', read)).trimEnd() || undefined;
  }

  /** For a master whose API server has not started yet. */
  async writeConfig(config: string): Promise<void> {
    const write = script(FILE_SCRIPTS, { config }, 'write_or_delete "$ENCRYPTION" "$config"');
    await this.runner.run('Writing the encryption key', write);
  }
}

export function generateKey(): EncryptionKey {
  return { name: `muster-${randomBytes(4).toString('hex')}`, secret: randomBytes(32).toString('base64') };
}

/** The first provider writes, and all of them read. `facts.sh` relies on this layout. */
export function encryptionConfig({ name, secret }: EncryptionKey, writes: boolean): string {
  const providers = [`secretbox: { keys: [{ name: ${name}, secret: "${secret}" }] }`, 'identity: {}'];
  return [
    '# Written by muster. Without this key, the Secrets in etcd cannot be read.',
    'apiVersion: apiserver.config.k8s.io/v1',
    'kind: EncryptionConfiguration',
    'resources:',
    '  - resources: [secrets]',
    '    providers:',
    ...(writes ? providers : providers.toReversed()).map((provider) => `      - ${provider}`),
  ].join('\n');
}

export function keyIn(config: string | undefined): EncryptionKey | undefined {
  const [, name, secret] = /name: ([\w-]+), secret: "([^"]+)"/.exec(config ?? '') ?? [];
  return name && secret ? { name, secret } : undefined;
}
