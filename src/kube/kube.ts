import type { Named } from '../model/workload.js';
import type { Api, ApiAccess } from './api.js';
import { ControlPlane } from './control-plane.js';
import { Coordination } from './coordination.js';
import { Fences } from './fences.js';
import { Nodes } from './nodes.js';
import { People } from './people.js';
import { Pods } from './pods.js';
import { Readiness } from './readiness.js';
import { Releases } from './releases.js';
import { AnyObjects } from './resources.js';
import { Secrets } from './secrets.js';
import { Storage } from './storage.js';
import { StoredEndpoint } from './stored-endpoint.js';
import { BootstrapTokens } from './tokens.js';
import { Trust } from './trust.js';

/** The API calls that muster makes, grouped by resource. */
export class Kube {
  readonly nodes: Nodes;
  readonly pods: Pods;
  readonly controlPlane: ControlPlane;
  readonly storage: Storage;
  readonly fences: Fences;
  readonly endpoint: StoredEndpoint;
  readonly tokens: BootstrapTokens;
  readonly coordination: Coordination;
  readonly resources: AnyObjects;
  readonly readiness: Readiness;
  readonly releases: Releases;
  readonly people: People;
  readonly secrets: Secrets;
  readonly trust: Trust;

  constructor(private readonly api: Api) {
    this.nodes = new Nodes(api);
    this.pods = new Pods(api);
    this.controlPlane = new ControlPlane(api);
    this.storage = new Storage(api);
    this.fences = new Fences(api);
    this.endpoint = new StoredEndpoint(api);
    this.tokens = new BootstrapTokens(api);
    this.coordination = new Coordination(api);
    this.resources = new AnyObjects(api);
    this.readiness = new Readiness(api);
    this.releases = new Releases(api);
    this.people = new People(api);
    this.secrets = new Secrets(api);
    this.trust = new Trust(api);
  }

  async version(): Promise<string> {
    const { gitVersion } = (await this.api.expect('GET', '/version')).body as { gitVersion: string };
    return /^v\d+\.\d+\.\d+/.exec(gitVersion)?.[0] ?? gitVersion;
  }

  /** One key of a ConfigMap in kube-system, where kubeadm keeps the cluster's configuration. */
  async configuration(name: string, key: string): Promise<string | undefined> {
    const map = await this.api.get<{ data?: Record<string, string> }>(
      `/api/v1/namespaces/kube-system/configmaps/${name}`,
    );
    return map?.data?.[key];
  }

  /** The last lines of the log of a pod's only container. Empty if the container has not started. */
  async podLog({ namespace, name }: Named): Promise<string> {
    const { status, body } = await this.api.send(
      'GET',
      `/api/v1/namespaces/${namespace}/pods/${name}/log?tailLines=1000`,
    );
    return status === 200 && typeof body === 'string' ? body : '';
  }

  preconnect(): void {
    this.api.preconnect();
  }

  access(): Promise<ApiAccess> {
    return this.api.access();
  }

  reroute(): void {
    this.api.reroute();
  }
}
