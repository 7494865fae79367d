import { durationFlag, listFlag, type OptionsOf, repeatedFlag, stringFlag, unrecorded } from '../../parse/flag.js';
import { imageInputFlags, observeFlags, sshFlags } from '../../parse/shared-flags.js';

export const hostFlags = {
  masters: listFlag('--masters <addresses>', 'addresses, ranges and CIDRs, with commas between'),
  nodes: listFlag('--nodes <addresses>', 'the same for workers'),
};

/** For `run` and `gen`: what a Clusterfile is made from. */
export const newClusterFlags = {
  ...hostFlags,
  cluster: stringFlag('-c, --cluster <name>', 'the name of the cluster (default: default)'),
  cmd: unrecorded(repeatedFlag('--cmd <command>', "run this instead of the first image's CMD")),
  ...imageInputFlags,
  ...sshFlags,
};

/** For `exec` and `scp`. */
export const targetFlags = {
  roles: listFlag('-r, --roles <roles>', 'only the hosts with one of these roles'),
  ips: listFlag('--ips <hosts>', 'only these hosts'),
  timeout: durationFlag('--timeout <duration>', 'how long each host may take (default: 5m)'),
  ...observeFlags,
};

export type HostOptions = OptionsOf<typeof hostFlags>;
export type NewClusterOptions = OptionsOf<typeof newClusterFlags>;
export type TargetOptions = OptionsOf<typeof targetFlags>;
