import { Lab } from '../../../tools/lab/lab.js';
import { eventually, expectCluster, get } from './checks.js';

/** After an outage a Node is Ready by the word of the past, so each kubelet must show that it is heard now. */
export async function expectLiveCluster(lab: Lab, masters: number[], workers: number[]) {
  const since = Date.now();
  const heard = async () => {
    const { items } = await get(lab, masters[0], '-n', 'kube-node-lease', 'leases');
    return items.filter(({ spec }) => Date.parse(spec.renewTime) > since);
  };
  await eventually(heard, 180).toHaveLength(masters.length + workers.length);
  await expectCluster(lab, masters, workers);
}
