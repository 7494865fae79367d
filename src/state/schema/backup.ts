import { z } from 'zod';
import type { BackupHeader } from '../../model/backup.js';
import { object, text, texts } from './check.js';
import { absolutePath } from './path.js';

export const backupHeader = object<BackupHeader>({
  cluster: text,
  ca: text,
  version: text,
  takenAt: z.iso.datetime(),
  nodes: texts,
  // A restore writes each of these on a master.
  files: z.record(absolutePath, z.base64(), {
    error: ({ code }) => (code === 'invalid_key' ? 'expected an absolute path without ".."' : undefined),
  }),
});
