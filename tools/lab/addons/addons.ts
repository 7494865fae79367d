import { join } from 'node:path';

/** A manifest: the pod network that stock hosts need before their Nodes are Ready. */
export const podNetworkManifest = join(import.meta.dirname, 'pod-network.yaml');

/** A chart's folder. The mirror has it packaged in each of `chartVersions`. */
export const greeterChart = join(import.meta.dirname, 'greeter');
export const chartVersions = ['1.0.0', '2.0.0'] as const;
