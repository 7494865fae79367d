import { posix } from 'node:path';
import * as z from 'zod';
import type { Login } from '../../model/login.js';
import type { ClusterRecord } from '../../model/record.js';
import { absolutePath, object, string } from './check.js';
import { loginShape } from './desired.js';
import { type Formats, hostShape, type PublicHost, recordShape, revision } from './record.js';

// Other machines write the cluster's copy, so its names and paths are checked for their form as well as their type.

interface SharedRecord extends Omit<ClusterRecord, 'hosts'> {
  readonly format: number;
  readonly hosts: readonly PublicHost[];
}

const SYSTEM_FOLDER = /^\/((bin|boot|dev|etc|home|lib|lib64|proc|root|run|sbin|sys|usr|var|var\/lib)\/?)?$/;

const SHARED: Formats = {
  word: string.regex(/^[\w:[][\w.:+[\]-]*$/, 'expected a name or an address'),
  folder: absolutePath.refine(
    (path) => !SYSTEM_FOLDER.test(posix.normalize(path)),
    "expected a folder of the cluster's own",
  ),
};

const sshArgument = string.regex(/^[^-\s\p{C}][^\p{C}]*$/u, 'expected no leading "-" and no control character');

export const versioned = z.object({ format: z.int() });

export const sharedRecord = object<SharedRecord>({
  ...recordShape(SHARED),
  format: z.int(),
  // It names a folder, both here and on the hosts.
  name: string.regex(/^[a-z\d][\w.-]*$/i, "expected a cluster's name"),
  lineage: SHARED.word,
  serial: z.int().nonnegative(),
  trail: z.array(revision).optional(),
  hosts: z
    .array(object<PublicHost>(hostShape(SHARED)))
    .refine((hosts) => new Set(hosts.map(({ address }) => address)).size === hosts.length, 'expected each host once'),
});

export const sharedLogins = z.array(
  z.tuple([
    string,
    z.array(object<Login>({ ...loginShape, user: sshArgument.optional(), proxyJump: sshArgument.optional() })),
  ]),
);
