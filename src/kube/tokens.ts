import { randomInt } from 'node:crypto';
import type { Labels } from '../model/workload.js';
import type { Api } from './api.js';
import type { Metadata } from './objects.js';

interface SecretObject {
  readonly metadata: Metadata;
  readonly data?: Labels;
}

const SECRETS = '/api/v1/namespaces/kube-system/secrets';
const TYPE = 'bootstrap.kubernetes.io/token';
const DESCRIPTION = 'muster';
const LIFETIME_MS = 2 * 3_600_000;

/** Bootstrap tokens, which let a host join. */
export class BootstrapTokens {
  constructor(private readonly api: Api) {}

  async create(): Promise<{ token: string; ca: string }> {
    const [id, secret] = [randomText(6), randomText(16)];
    const { date } = await this.api.expect('GET', '/version');
    const stringData = {
      description: DESCRIPTION,
      'token-id': id,
      'token-secret': secret,
      expiration: new Date(date + LIFETIME_MS).toISOString().replace(/\.\d+/, ''),
      'usage-bootstrap-authentication': 'true',
      'usage-bootstrap-signing': 'true',
      'auth-extra-groups': 'system:bootstrappers:kubeadm:default-node-token',
    };
    await this.api.expect(
      'POST',
      SECRETS,
      { metadata: { name: `bootstrap-token-${id}` }, type: TYPE, stringData },
      409,
    );

    return { token: `${id}.${secret}`, ca: (await this.api.access()).ca };
  }

  /** Whether the controller manager has signed the cluster-info ConfigMap with it. */
  async isSigned(token: string): Promise<boolean> {
    const info = await this.api.get<SecretObject>('/api/v1/namespaces/kube-public/configmaps/cluster-info');
    return info?.data?.[`jws-kubeconfig-${token.split('.')[0]}`] !== undefined;
  }

  /**
   * Deletes muster's tokens, those of killed runs too. `withCertificates` adds kubeadm's uploaded certificates and
   * their token.
   */
  async revoke(withCertificates: boolean): Promise<void> {
    const tokens = await this.api.list(SECRETS, (secret: SecretObject) => secret, { fieldSelector: `type=${TYPE}` });
    const ours = tokens.filter(({ data }) => {
      const description = atob(data?.description ?? '');
      return description === DESCRIPTION || (withCertificates && description.includes('kubeadm-certs'));
    });
    const names = [...ours.map(({ metadata }) => metadata.name), ...(withCertificates ? ['kubeadm-certs'] : [])];
    await Promise.all(names.map((name) => this.api.delete(`${SECRETS}/${name}`)));
  }
}

function randomText(length: number): string {
  return Array.from({ length }, () => randomInt(36).toString(36)).join('');
}
