import { parseDocument } from 'yaml';
import type { Api } from './api.js';

interface Place {
  readonly namespace: string;
  readonly name: string;
  readonly key: string;
  readonly edit: (text: string, endpoint: string) => string;
}

const inKubeconfig: Place['edit'] = (text, endpoint) => text.replace(/^( *server:).*$/m, `$1 https://${endpoint}`);

const inClusterConfiguration: Place['edit'] = (text, endpoint) => {
  const document = parseDocument(text, { version: '1.1' });
  if (document.get('controlPlaneEndpoint') === endpoint) return text;
  document.set('controlPlaneEndpoint', endpoint);
  return document.toString({ lineWidth: 0 });
};

const CLUSTER_INFO: Place = { namespace: 'kube-public', name: 'cluster-info', key: 'kubeconfig', edit: inKubeconfig };

/** cluster-info is written last, so it shows whether the others have been. */
const PLACES: readonly Place[] = [
  { namespace: 'kube-system', name: 'kubeadm-config', key: 'ClusterConfiguration', edit: inClusterConfiguration },
  { namespace: 'kube-system', name: 'kube-proxy', key: 'kubeconfig.conf', edit: inKubeconfig },
  CLUSTER_INFO,
];

/** The API's endpoint, in the ConfigMaps that joins, upgrades and kube-proxy read. One that the cluster lacks stays absent. */
export class StoredEndpoint {
  constructor(private readonly api: Api) {}

  async isPublished(endpoint: string): Promise<boolean> {
    return (await this.edited(CLUSTER_INFO, endpoint)) === undefined;
  }

  /** Returns the names of the ConfigMaps that had another, so a second call reads the first one's result back. */
  async set(endpoint: string): Promise<string[]> {
    const changed: string[] = [];
    for (const place of PLACES) {
      const text = await this.edited(place, endpoint);
      if (text === undefined) continue;
      await this.api.expect('PATCH', pathOf(place), { data: { [place.key]: text } });
      changed.push(place.name);
    }
    return changed;
  }

  private async edited(place: Place, endpoint: string): Promise<string | undefined> {
    const text = (await this.api.get<{ data?: Record<string, string> }>(pathOf(place)))?.data?.[place.key];
    const edited = text && place.edit(text, endpoint);
    return edited === text ? undefined : edited;
  }
}

function pathOf({ namespace, name }: Place): string {
  return `/api/v1/namespaces/${namespace}/configmaps/${name}`;
}
