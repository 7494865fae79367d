import type { Named } from '../model/workload.js';
import type { Api } from './api.js';
import type { Metadata } from './objects.js';

/** Asks for metadata alone, so that no Secret's value is sent. */
const accept = (kind: string): string => `application/json;as=${kind};g=meta.k8s.io;v=v1`;

export class Secrets {
  constructor(private readonly api: Api) {}

  list(): Promise<Named[]> {
    const toNamed = ({ metadata: { namespace = '', name } }: { metadata: Metadata }): Named => ({ namespace, name });
    return this.api.list('/api/v1/secrets', toNamed, {}, { accept: accept('PartialObjectMetadataList') });
  }

  /** An empty patch changes nothing, but the API server stores the Secret again if it would now store it another way. */
  async rewrite({ namespace, name }: Named): Promise<void> {
    const headers = { 'content-type': 'application/merge-patch+json', accept: accept('PartialObjectMetadata') };
    await this.api.expectWith(headers, 'PATCH', `/api/v1/namespaces/${namespace}/secrets/${name}`, {}, 404);
  }
}
