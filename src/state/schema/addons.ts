import * as z from 'zod';
import type { InstalledAddon, ObjectRef } from '../../model/addon.js';
import type { Author } from '../../model/author.js';
import { NETWORK_NAMES } from '../../model/settings.js';
import { object, oneOf, string } from './check.js';

// These become parts of API paths and arguments of Helm, so their form is checked.
const label = string.regex(/^[a-z\d][a-z\d-]*$/, 'expected a name');

const objectRef = object<ObjectRef>({
  apiVersion: string.regex(/^([a-z\d][a-z\d.-]*\/)?[a-z\d]+$/, 'expected an API version'),
  kind: string,
  name: string,
  namespace: string.regex(/^[a-z\d-]+$/, 'expected a namespace').optional(),
});

export const installedAddons = z.array(
  object<InstalledAddon>({
    name: label,
    kind: oneOf<InstalledAddon['kind']>({ manifest: true, chart: true }),
    namespace: label,
    network: object<NonNullable<InstalledAddon['network']>>({
      name: z.enum(NETWORK_NAMES),
      version: string,
    }).optional(),
    timeoutMs: z.number().optional(),
    phase: oneOf<InstalledAddon['phase']>({ installing: true, applied: true, ready: true, removing: true }),
    digest: string,
    objects: z.array(objectRef),
    revision: z.int().optional(),
    bringsNetwork: z.literal(true).optional(),
    addedBy: object<Author>({ who: string, folder: string, at: string }).optional(),
  }),
);
