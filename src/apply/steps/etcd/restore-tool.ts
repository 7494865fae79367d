import type { KubeadmInput } from '../../../host/kubeadm/input.js';
import { FIND_TOOL_MS, type RestoreTool } from '../../../host/local-etcd.js';
import type { Machine } from '../../../host/machine.js';
import { etcdReleaseFile, etcdVersionOf } from '../../../model/etcd-release.js';
import { OperatorError, Refusal } from '../../../model/problem.js';
import { isArchitecture } from '../../../model/release.js';
import type { StepContext } from '../../step-context.js';
import { download, uploadFiles } from '../../transfer.js';

const ARCHIVE = 'etcd.tar.gz';

/**
 * Gives the host a program that can restore for its etcd: the one in etcd's image, one on the host's PATH, or the one
 * in etcd's release. With `input`, the host may be blank.
 */
export async function requireRestoreTool(
  machine: Machine,
  token: string,
  context: StepContext,
  input?: KubeadmInput,
): Promise<void> {
  const image = await machine.etcd.readImage(input);
  context.announce("looking for etcd's restore tool", FIND_TOOL_MS);
  let tool = await machine.etcd.findTool(image, token, context.log, input);
  if (tool === 'none') {
    tool = await takeFromRelease(machine, image, context).catch((error: unknown) => {
      throw error instanceof OperatorError ? noTool(image, error.message, context) : error;
    });
  }
  if (tool === 'none') throw noTool(image, 'No release of etcd has one that runs there.', context);
  if (tool === 'old')
    context.warn(
      'The restore tool of an etcd before 3.5.10 cannot raise the revision, so a controller that watches the API may keep stale data. Restart such pods afterwards.',
    );
}

async function takeFromRelease(machine: Machine, image: string, context: StepContext): Promise<RestoreTool> {
  const version = etcdVersionOf(image);
  const { architecture } = await context.assertExpectedMachine(machine);
  if (version === undefined || !isArchitecture(architecture)) return 'none';
  const file = await download(etcdReleaseFile(version, architecture), `etcd ${version}`, context);
  await uploadFiles(new Map([[ARCHIVE, file]]), machine, context);
  return machine.etcd.unpackTool(ARCHIVE, image, context.log);
}

function noTool(image: string, why: string, { label: { name } }: StepContext): Refusal {
  return new Refusal({
    code: 'no-restore-tool',
    message: `Neither ${image} nor ${name} has an etcdutl that can restore, so this run has stopped nothing.\n${why}`,
    next: `Put the etcdutl of the same minor version of etcd in /usr/local/bin on ${name}, and run the same command again.`,
  });
}
