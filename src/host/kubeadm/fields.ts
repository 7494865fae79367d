import type { Document } from '../../model/desired.js';

// The Clusterfile's reader has checked each field's type, so these two only fill in what is absent.

export function sectionOf(document: Document, key: string): Document {
  return (document[key] ?? {}) as Document;
}

export function listIn<T = string>(document: Document, key: string): readonly T[] {
  return (document[key] ?? []) as T[];
}
