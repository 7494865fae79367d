import { randomBytes } from 'node:crypto';
import { advice, muster } from '../model/advice.js';
import { OperatorError } from '../model/problem.js';
import type { Api } from './api.js';
import type { Person } from './signing-request.js';

interface SigningRequest {
  readonly status?: {
    readonly certificate?: string;
    readonly conditions?: readonly { readonly type: string; readonly message?: string }[];
  };
}

interface Binding {
  readonly metadata: { readonly namespace?: string };
  readonly roleRef: { readonly name: string };
  readonly subjects?: readonly { readonly kind: string; readonly name: string }[];
}

const REQUESTS = '/apis/certificates.k8s.io/v1/certificatesigningrequests';
const RBAC = '/apis/rbac.authorization.k8s.io/v1';

/** Client certificates for people, which the cluster signs, and the roles that people have. */
export class People {
  constructor(private readonly api: Api) {}

  /** Files and approves a request, and returns its name. Kubernetes deletes it an hour after it is signed. */
  async requestCertificate(request: string, ttlMs: number): Promise<string> {
    const name = `muster-${randomBytes(8).toString('hex')}`;
    const spec = {
      request: btoa(request),
      signerName: 'kubernetes.io/kube-apiserver-client',
      usages: ['digital signature', 'client auth'],
      expirationSeconds: Math.floor(ttlMs / 1000),
    };
    await this.api.expect('POST', REQUESTS, { metadata: { name }, spec }, 409);
    const approval = { type: 'Approved', status: 'True', reason: 'MusterKubeconfig' };
    await this.api.expect('PATCH', `${REQUESTS}/${name}/approval`, { status: { conditions: [approval] } });
    return name;
  }

  /** In PEM, or undefined while it is not signed. */
  async readCertificate(name: string): Promise<string | undefined> {
    const { certificate, conditions = [] } = (await this.api.get<SigningRequest>(`${REQUESTS}/${name}`))?.status ?? {};
    const failure = conditions.find(({ type }) => type === 'Failed' || type === 'Denied');
    if (failure) throw notSigned(failure.message ?? failure.type);
    return certificate && atob(certificate);
  }

  withdrawRequest(name: string): Promise<void> {
    return this.api.delete(`${REQUESTS}/${name}`);
  }

  /** The roles that are bound to the name or to one of the groups, such as `edit in the namespace shop`. */
  async rolesOf({ name, groups }: Person): Promise<string[]> {
    const list = (kind: string): Promise<Binding[]> => this.api.list(`${RBAC}/${kind}`, (each: Binding) => each);
    const bindings = (await Promise.all([list('clusterrolebindings'), list('rolebindings')])).flat();
    const roles = bindings
      .filter(({ subjects = [] }) =>
        subjects.some((each) =>
          each.kind === 'User' ? each.name === name : each.kind === 'Group' && groups.includes(each.name),
        ),
      )
      .map(
        ({ roleRef, metadata: { namespace } }) =>
          `${roleRef.name} in ${namespace ? `the namespace ${namespace}` : 'the whole cluster'}`,
      );
    return [...new Set(roles)];
  }
}

export function notSigned(why: string): OperatorError {
  return new OperatorError({
    code: 'not-signed',
    message: `The cluster did not sign the certificate: ${why}.`,
    next: advice`The controller manager signs it, and needs the CA's key. Check it with: ${muster('status')}`,
  });
}
