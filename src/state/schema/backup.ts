import * as z from 'zod';
import type { BackupHeader } from '../../model/backup.js';
import { absolutePath, object, string, strings } from './check.js';
import { documents, encryption } from './record.js';

export const backupHeader = object<BackupHeader>({
  cluster: string,
  ca: string,
  version: string,
  takenAt: z.iso.datetime(),
  nodes: strings,
  cordoned: strings.optional(),
  documents: documents.optional(),
  encryption: encryption.optional(),
  // A restore writes each of these on a master.
  files: z.record(absolutePath, z.base64(), {
    error: ({ code }) => (code === 'invalid_key' ? 'expected an absolute path without ".."' : undefined),
  }),
});
