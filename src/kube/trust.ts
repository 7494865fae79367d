import { parseDocument } from 'yaml';
import { fullName, type Labels, type Named } from '../model/workload.js';
import { splitPem } from '../util/pem.js';
import type { Api } from './api.js';
import type { Metadata } from './objects.js';

interface DataObject {
  readonly metadata: Metadata & Named;
  readonly data?: Labels;
}

const CLUSTER_INFO = '/api/v1/namespaces/kube-public/configmaps/cluster-info';
const CLIENT_CAS = '/api/v1/namespaces/kube-system/configmaps/extension-apiserver-authentication';

/** The objects that hand the cluster's CAs and tokens to its hosts and pods. */
export class Trust {
  constructor(private readonly api: Api) {}

  /** Sets the CAs that a joining host is told to trust. */
  async publish(trusted: string): Promise<void> {
    const { data } = (await this.api.get<DataObject>(CLUSTER_INFO)) ?? {};
    if (data?.kubeconfig === undefined) return;
    const kubeconfig = parseDocument(data.kubeconfig);
    kubeconfig.setIn(['clusters', 0, 'cluster', 'certificate-authority-data'], btoa(trusted));
    await this.api.expect('PATCH', CLUSTER_INFO, { data: { kubeconfig: kubeconfig.toString({ lineWidth: 0 }) } });
  }

  /** The namespaces whose pods get other CAs than these. The controller manager updates them. */
  async listOutdatedNamespaces(trusted: string): Promise<string[]> {
    const maps = await this.api.list('/api/v1/configmaps', (map: DataObject) => map, {
      fieldSelector: 'metadata.name=kube-root-ca.crt',
    });
    const sorted = (text = ''): string => splitPem(text).sort().join('');
    return maps
      .filter(({ data }) => sorted(data?.['ca.crt']) !== sorted(trusted))
      .map(({ metadata }) => metadata.namespace);
  }

  /** The CAs of the clients that aggregated API servers accept, or undefined while there is no list. */
  async readClientCas(): Promise<string[] | undefined> {
    const map = await this.api.get<DataObject>(CLIENT_CAS);
    return map && splitPem(map.data?.['client-ca-file'] ?? '');
  }

  /** An API server only ever adds to that list, but writes it anew once it is gone. */
  resetClientCas(): Promise<void> {
    return this.api.delete(CLIENT_CAS);
  }

  async listTokenSecrets(): Promise<string[]> {
    return (await this.tokenSecrets()).map(({ metadata }) => fullName(metadata));
  }

  /** Clears each token whose key the API no longer trusts, so that it is issued again. Returns those that are pending. */
  async reissueTokens(): Promise<string[]> {
    const secrets = await this.tokenSecrets();
    const keys = secrets.length > 0 ? await this.listKeyIds() : [];
    const isValid = (token: string): boolean => keys.includes(keyIdOf(atob(token)) ?? '');
    const pending = secrets.filter(({ data }) => !data?.token || !isValid(data.token));
    for (const { metadata } of pending.filter(({ data }) => data?.token)) {
      const { namespace, name, resourceVersion } = metadata;
      const patch = { metadata: { resourceVersion }, data: { token: null } };
      await this.api.expect('PATCH', `/api/v1/namespaces/${namespace}/secrets/${name}`, patch, 404, 409);
    }
    return pending.map(({ metadata }) => fullName(metadata));
  }

  /** The API server's time, by which it stamps its objects. */
  async now(): Promise<number> {
    return (await this.api.expect('GET', '/version')).date;
  }

  private async listKeyIds(): Promise<string[]> {
    const { body } = await this.api.expect('GET', '/openid/v1/jwks');
    return (body as { keys: { kid: string }[] }).keys.map(({ kid }) => kid);
  }

  private tokenSecrets(): Promise<DataObject[]> {
    return this.api.list('/api/v1/secrets', (secret: DataObject) => secret, {
      fieldSelector: 'type=kubernetes.io/service-account-token',
    });
  }
}

function keyIdOf(token: string): string | undefined {
  const header = Buffer.from(token.split('.', 1)[0] ?? '', 'base64url').toString();
  return /"kid": *"([^"]+)"/.exec(header)?.[1];
}
