import { createHash } from 'node:crypto';
import { join } from 'node:path';

/** What muster 0.1.0 wrote. Its hosts are on a closed port of loopback. */
export const FIXTURES = join(import.meta.dirname, '0.1.0');
export const STATE_KEY = 'muster 0.1.0';

const database = Buffer.from('an etcd database\n'.padEnd(512, '.'));
export const SNAPSHOT = Buffer.concat([database, createHash('sha256').update(database).digest()]);
