import { readPackageFile } from '../util/package-file.js';

export function ownVersion(): string {
  return (JSON.parse(readPackageFile('package.json')) as { version: string }).version;
}
