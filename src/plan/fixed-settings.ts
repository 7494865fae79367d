import type { Blocked } from '../model/step.js';
import { compareConfiguration, sharedDocuments } from './configuration.js';
import type { Roll } from './roll-call.js';
import type { Situation } from './situation.js';

/** A Clusterfile that changes what a running cluster cannot change is refused, rather than applied in part. */
export function checkFixedSettings({ record, desired }: Situation, { entries }: Roll): Blocked[] {
  const master = entries.find(({ recorded }) => recorded?.role === 'master' && recorded.phase === 'joined');
  if (!record.identity || !record.documents || !master) return [];
  return compareConfiguration(record.documents, sharedDocuments(desired)).fixed.map(({ key, why }) => ({
    host: master.address,
    code: 'fixed-setting',
    message: `${key} has changed in the Clusterfile, but cannot change in a running cluster: ${why}.`,
    next: 'Put it back. Until then nothing in the file is applied.',
  }));
}
