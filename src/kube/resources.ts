import { describeObject, type KubeObject, type ObjectRef } from '../model/addon.js';
import { OperatorError } from '../model/problem.js';
import { hideValues } from '../util/hide-values.js';
import { type Api, apiError, responseMessage } from './api.js';
import type { Metadata } from './objects.js';
import { parseWebhookError } from './webhook-error.js';

interface Resource {
  readonly apiVersion: string;
  readonly kind: string;
  /** As in a path: `deployments`. */
  readonly name: string;
  readonly namespaced: boolean;
  readonly verbs: readonly string[];
}

/** An object that the cluster has. Its `ref` has a namespace only if its kind has them. */
export interface LiveObject {
  readonly ref: ObjectRef;
  readonly metadata: Metadata;
  readonly path: string;
}

/** Why an object cannot be applied yet. Time may cure it. */
export interface Delay {
  readonly cause: 'unknown-kind' | 'webhook' | 'service-account';
  readonly why: string;
}

/** Spares the connection a CRD's schema, and keeps a Secret's data in the cluster. */
const METADATA_ONLY = { accept: 'application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1, application/json' };
const APPLY = { 'content-type': 'application/apply-patch+yaml', ...METADATA_ONLY };

/** Kubernetes puts these in a namespace by itself, or clears them away. */
const INCIDENTAL = /^(Event|Endpoints|Lease|PodMetrics) |^ServiceAccount default$|^ConfigMap kube-root-ca\.crt$/;

/** Objects of any kind, found through the API's discovery. */
export class AnyObjects {
  private readonly discovered = new Map<string, Promise<Resource[]>>();

  constructor(private readonly api: Api) {}

  /** Also finds an object whose version is no longer served. */
  async find(ref: ObjectRef): Promise<LiveObject | undefined> {
    const resource = await this.resourceInAnyVersion(ref);
    if (!resource) return undefined;
    const path = pathOf(resource, ref);
    const response = await this.api.send('GET', path, undefined, METADATA_ONLY);
    if (response.status === 404) return undefined;
    if (response.status !== 200) throw apiError('GET', path, response);
    const { metadata } = response.body as { metadata: Metadata };
    return { ref: { ...ref, namespace: metadata.namespace }, metadata, path };
  }

  /** Server-side apply, which takes back the fields that others have changed. The caller checks whose the object is. */
  async apply(object: KubeObject, ref: ObjectRef): Promise<Delay | undefined> {
    const resource = await this.resourceOf(ref);
    if (!resource) return { cause: 'unknown-kind', why: `the API has no kind ${ref.kind} in ${ref.apiVersion}` };
    const namespace = resource.namespaced ? ref.namespace : undefined;
    const path = `${pathOf(resource, ref)}?fieldManager=muster&force=true&fieldValidation=Strict`;
    const response = await this.api.send(
      'PATCH',
      path,
      { ...object, metadata: { ...object.metadata, namespace } },
      APPLY,
    );
    if (response.status < 300) return undefined;

    // The server quotes the values that it rejects.
    const why = hideValues(responseMessage(response), ref.kind === 'Secret' && [object.data, object.stringData]);
    const subject = describeObject({ ...ref, namespace });
    if (parseWebhookError(why)?.isDown) return { cause: 'webhook', why: `${subject}: ${why}` };
    if (why.includes('error looking up service account')) return { cause: 'service-account', why };
    throw new OperatorError({
      code: 'addon-failed',
      message: `The Kubernetes API refused ${subject}: ${why}`,
      next: why.includes('immutable')
        ? 'Give the object a new name, or delete it with kubectl. Then run the same command again.'
        : 'Correct the manifest, and run the same command again.',
    });
  }

  async delete({ path, metadata: { uid } }: LiveObject): Promise<void> {
    // Without a policy, a Job's pods would stay.
    await this.api.expect('DELETE', path, { propagationPolicy: 'Background', preconditions: { uid } }, 404, 409);
  }

  /** Names one object that would be lost with this Namespace or CRD, if there is any. */
  async findContent({ ref, path }: LiveObject): Promise<string | undefined> {
    const isNamespace = ref.kind === 'Namespace';
    for (const resource of isNamespace ? await this.namespacedResources() : await this.definedBy(path)) {
      const collection = collectionOf(resource, isNamespace ? ref.name : undefined);
      const items = await this.api.list(collection, ({ metadata }: { metadata: Metadata }) => metadata);
      const found = items.find(({ name, deletionTimestamp, ownerReferences }) => {
        const goesAnyway =
          isNamespace && (ownerReferences !== undefined || INCIDENTAL.test(`${resource.kind} ${name}`));
        return deletionTimestamp === undefined && !goesAnyway;
      });
      if (found) return describeObject({ ...resource, name: found.name, namespace: found.namespace });
    }
    return undefined;
  }

  private async namespacedResources(): Promise<Resource[]> {
    const list = await this.api.get<{ groups: { preferredVersion: { groupVersion: string } }[] }>('/apis');
    const versions = ['v1', ...(list?.groups ?? []).map(({ preferredVersion }) => preferredVersion.groupVersion)];
    const resources = (await Promise.all(versions.map((apiVersion) => this.discover(apiVersion)))).flat();
    return resources.filter(
      ({ namespaced, verbs }) => namespaced && verbs.includes('list') && verbs.includes('delete'),
    );
  }

  private async definedBy(path: string): Promise<Resource[]> {
    type Spec = {
      group: string;
      names: { kind: string; plural: string };
      versions: { name: string; served: boolean }[];
    };
    const { spec } = (await this.api.get<{ spec: Spec }>(path)) ?? {};
    const version = spec?.versions.find(({ served }) => served);
    if (!spec || !version) return [];
    const { kind, plural: name } = spec.names;
    return [{ apiVersion: `${spec.group}/${version.name}`, kind, name, namespaced: false, verbs: [] }];
  }

  private async resourceInAnyVersion(ref: ObjectRef): Promise<Resource | undefined> {
    const exact = await this.resourceOf(ref);
    if (exact || !ref.apiVersion.includes('/')) return exact;
    const group = await this.api.get<{ versions: { groupVersion: string }[] }>(`/apis/${ref.apiVersion.split('/')[0]}`);
    const others = (group?.versions ?? []).map(({ groupVersion }) =>
      this.resourceOf({ ...ref, apiVersion: groupVersion }),
    );
    return (await Promise.all(others)).find(Boolean);
  }

  /** Asks again about a kind that is not known, since a CRD may have added it. */
  private async resourceOf({ apiVersion, kind }: ObjectRef): Promise<Resource | undefined> {
    const pick = (resources?: Resource[]): Resource | undefined => resources?.find((each) => each.kind === kind);
    return pick(await this.discovered.get(apiVersion)?.catch(() => [])) ?? pick(await this.discover(apiVersion));
  }

  private discover(apiVersion: string): Promise<Resource[]> {
    const found = this.api
      .get<{ resources: Resource[] }>(rootOf(apiVersion))
      .then((list) =>
        (list?.resources ?? []).flatMap((each) => (each.name.includes('/') ? [] : { ...each, apiVersion })),
      );
    this.discovered.set(apiVersion, found);
    return found;
  }
}

function rootOf(apiVersion: string): string {
  return `${apiVersion.includes('/') ? '/apis' : '/api'}/${apiVersion}`;
}

export function collectionOf({ apiVersion, name }: Pick<Resource, 'apiVersion' | 'name'>, namespace?: string): string {
  return `${rootOf(apiVersion)}${namespace === undefined ? '' : `/namespaces/${namespace}`}/${name}`;
}

function pathOf(resource: Resource, { name, namespace = 'default' }: ObjectRef): string {
  return `${collectionOf(resource, resource.namespaced ? namespace : undefined)}/${encodeURIComponent(name)}`;
}
