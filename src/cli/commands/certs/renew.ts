import { renewCerts } from '../../../commands/certs.js';
import type { Action } from '../../invocation.js';
import { changeCluster } from '../../open/open-cluster.js';

export const run: Action = (invocation) => changeCluster(invocation, renewCerts);
