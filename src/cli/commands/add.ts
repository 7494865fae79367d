import { amend, withHostsOfFlags } from '../amend.js';
import type { Action } from '../invocation.js';
import { requireHosts } from '../outline.js';
import { subjectOnRecord } from '../subject.js';

export const run: Action = async (invocation) => {
  const { options } = invocation;
  requireHosts(options);
  return amend(invocation, await subjectOnRecord(invocation), (text, path) => withHostsOfFlags(text, path, options));
};
