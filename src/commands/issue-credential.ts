import { X509Certificate } from 'node:crypto';
import { notSigned } from '../kube/people.js';
import { createSigningRequest, type Person } from '../kube/signing-request.js';
import type { Clients } from '../observe/clients.js';
import { pollUntilDone } from '../util/clock.js';
import { formatDuration } from '../util/duration.js';

/** Long enough for another controller manager to take over from one that has died. */
const SIGNING_MS = 45_000;

export interface Credential {
  readonly key: string;
  readonly certificate: string;
  readonly expires: Date;
  /** Those that are bound to the name or the groups already. */
  readonly roles: readonly string[];
}

/** The key is made here, and goes neither to the cluster nor to a host. */
export async function issueCredential({ kube, clock }: Clients, person: Person, ttlMs: number): Promise<Credential> {
  const { key, request } = createSigningRequest(person);
  const [name, roles] = await Promise.all([
    kube.people.requestCertificate(request, ttlMs),
    kube.people.rolesOf(person),
  ]);
  let certificate: string | undefined;
  await pollUntilDone(clock, SIGNING_MS, async () => {
    certificate = await kube.people.readCertificate(name);
    return certificate ? undefined : 'unsigned';
  });
  if (certificate) return { key, certificate, expires: new Date(new X509Certificate(certificate).validTo), roles };
  await kube.people.withdrawRequest(name);
  throw notSigned(`nothing answered the request in ${formatDuration(SIGNING_MS)}`);
}
