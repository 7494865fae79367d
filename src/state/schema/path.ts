import { text } from './check.js';

/** A path on a host that leads where it appears to. */
export const absolutePath = text.refine(
  (path) => path.startsWith('/') && !path.split('/').includes('..') && !/\p{Cc}/u.test(path),
  'expected an absolute path without ".."',
);
