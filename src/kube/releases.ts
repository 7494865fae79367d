import { gunzipSync, gzipSync } from 'node:zlib';
import { OWNER_LABEL } from '../model/addon.js';
import type { Named } from '../model/workload.js';
import { sortBy } from '../util/group.js';
import { type Api, apiError } from './api.js';
import type { Metadata } from './objects.js';

/** The latest revision of a Helm release. */
export interface Release extends Named {
  readonly revision: number;
  /** Such as `deployed`, `failed` or `pending-upgrade`. */
  readonly status: string;
  /** muster installed it. Helm keeps the label through later upgrades, whoever makes them. */
  readonly isOurs: boolean;
  readonly ageMs: number;
}

export interface ReleaseContent {
  readonly manifest?: string;
  readonly hooks?: readonly { readonly manifest: string; readonly last_run?: { readonly phase?: string } }[];
  readonly info: object;
}

interface Secret {
  readonly metadata: Metadata;
  readonly data: { readonly release: string };
}

const METADATA_ONLY = { accept: 'application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1' };

/** Helm keeps each revision in a Secret. Reading those lets a plan do without Helm. */
export class Releases {
  constructor(private readonly api: Api) {}

  async latest({ name, namespace }: Named): Promise<Release | undefined> {
    const path = `/api/v1/namespaces/${namespace}/secrets?labelSelector=${encodeURIComponent(`owner=helm,name=${name}`)}`;
    const response = await this.api.send('GET', path, undefined, METADATA_ONLY);
    if (response.status !== 200) throw apiError('GET', path, response);
    const { items } = response.body as { items: { metadata: Metadata & { creationTimestamp: string } }[] | null };
    const revisions = (items ?? []).map(({ metadata: { labels = {}, creationTimestamp } }): Release => ({
      name,
      namespace,
      revision: Number(labels.version),
      status: labels.status ?? 'unknown',
      isOurs: labels[OWNER_LABEL] === name,
      ageMs: response.date - Date.parse(creationTimestamp),
    }));
    return sortBy(revisions, ({ revision }) => revision).at(-1);
  }

  async read(release: Release): Promise<ReleaseContent> {
    return decode((await this.api.expect('GET', pathOf(release))).body as Secret);
  }

  /** Helm refuses to touch a release that a killed Helm left pending, and has no command for this. It upgrades a failed one. */
  async markFailed(release: Release): Promise<void> {
    const secret = (await this.api.expect('GET', pathOf(release))).body as Secret;
    if (secret.metadata.labels?.status !== release.status) return;
    const content = decode(secret);
    const info = { ...content.info, status: 'failed', description: `Interrupted while ${release.status}` };
    const encoded = gzipSync(JSON.stringify({ ...content, info })).toString('base64');
    await this.api.expect('PATCH', pathOf(release), {
      metadata: { resourceVersion: secret.metadata.resourceVersion, labels: { status: 'failed' } },
      data: { release: Buffer.from(encoded).toString('base64') },
    });
  }
}

function pathOf({ name, namespace, revision }: Release): string {
  return `/api/v1/namespaces/${namespace}/secrets/sh.helm.release.v1.${name}.v${revision}`;
}

/** Helm's own base64 is inside that of the Secret. */
function decode({ data }: Secret): ReleaseContent {
  const compressed = Buffer.from(Buffer.from(data.release, 'base64').toString(), 'base64');
  return JSON.parse(gunzipSync(compressed).toString()) as ReleaseContent;
}
