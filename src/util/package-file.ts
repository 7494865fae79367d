import { readFileSync } from 'node:fs';

/** Reads a file that is installed with muster. This module is two folders deep as source, compiled and linked. */
export function readPackageFile(path: string): string {
  return readFileSync(new URL(`../../${path}`, import.meta.url), 'utf8');
}
