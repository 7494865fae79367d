import { posix } from 'node:path';
import { helmVersion, readChart, readHelm } from '../../../addon/chart.js';
import { parseObjects } from '../../../addon/manifest.js';
import type { Fetch } from '../../../addon/source.js';
import { type Helm, helmJobMs } from '../../../host/helm.js';
import type { Release } from '../../../kube/releases.js';
import {
  type Addon,
  DEFAULT_ADDON_TIMEOUT_MS,
  type InstalledAddon,
  type ObjectRef,
  refOf,
} from '../../../model/addon.js';
import { OperatorError, Refusal } from '../../../model/problem.js';
import { isArchitecture } from '../../../model/release.js';
import { foreignRelease } from '../../../observe/addons.js';
import { unsupportedArchitecture } from '../../../plan/software/release.js';
import type { StepContext } from '../../step-context.js';
import { download } from '../../transfer.js';

interface Deployed {
  readonly revision: number;
  readonly objects: readonly ObjectRef[];
}

export function fetchWithProgress(context: StepContext): Fetch {
  return (remote) => download(remote, posix.basename(remote.url), context);
}

/** Gets the chart and Helm, and checks whose the release is. The function that it returns makes the change. */
export async function prepareRelease(
  addon: Addon,
  before: InstalledAddon | undefined,
  context: StepContext,
): Promise<() => Promise<Deployed>> {
  const { releases } = context.clients.kube;
  const { timeoutMs = DEFAULT_ADDON_TIMEOUT_MS } = addon;
  const chart = await readChart(addon, fetchWithProgress(context));
  const helm = await connectHelm(context);
  const found = await awaitOtherHelm(addon, before, context);
  if (found && !found.isOurs) throw new Refusal(foreignRelease(found));

  return async () => {
    if (found && found.status !== 'deployed' && found.status !== 'failed') await releases.markFailed(found);
    context.announce(`${addon.name}: helm ${found ? 'upgrade' : 'install'}`, helmJobMs(timeoutMs));
    await helm
      .deploy(addon, chart, { isUpgrade: found !== undefined, timeoutMs, log: context.log })
      .catch(async (error) => {
        throw await withHookFailure(error, addon, context).catch(() => error as unknown);
      });
    const release = await releases.latest(addon);
    if (release?.status !== 'deployed') {
      const message = `Helm reported success, but the release ${addon.name} is ${release?.status ?? 'missing'}.`;
      throw new OperatorError({ code: 'unconfirmed', message, next: 'Run the same command again.' });
    }
    return { revision: release.revision, objects: await objectsOf(release, context) };
  };
}

export async function objectsOf(release: Release, context: StepContext): Promise<ObjectRef[]> {
  return refsIn((await context.clients.kube.releases.read(release)).manifest ?? '', release);
}

/** Helm on the step's master, once any job of an earlier run has ended there. */
export async function connectHelm(context: StepContext): Promise<Helm> {
  const machine = await context.connect();
  await context.awaitEarlierJob(machine);
  const version = helmVersion(context.session.desired.settings);
  const helm = machine.helm(version);
  if (await helm.isInstalled()) return helm;

  const { architecture } = await context.assertExpectedMachine(machine);
  if (!isArchitecture(architecture)) throw new Refusal(unsupportedArchitecture(context.label.name, architecture));
  const program = await readHelm(version, `linux-${architecture}`, fetchWithProgress(context));
  context.progress('upload helm');
  await helm.install(program);
  return helm;
}

/**
 * A release that is pending was left so by a Helm that died, unless one is still at work. After an interrupted run it
 * was ours, whose job has ended. Anybody else's gets the add-on's time limit to finish.
 */
async function awaitOtherHelm(
  addon: Addon,
  before: InstalledAddon | undefined,
  context: StepContext,
): Promise<Release | undefined> {
  const { name, timeoutMs = DEFAULT_ADDON_TIMEOUT_MS } = addon;
  const wasInterrupted = before?.phase === 'installing' || before?.phase === 'removing';
  let release: Release | undefined;
  await context.poll(timeoutMs, async () => {
    release = await context.clients.kube.releases.latest(addon);
    const mayBeAtWork = release?.isOurs && release.status.startsWith('pending') && release.ageMs < timeoutMs;
    return mayBeAtWork && !wasInterrupted ? `${name}: waiting for a Helm that somebody else has started` : undefined;
  });
  return release;
}

/** Helm says only that a hook has failed or timed out. Its pod says why. */
async function withHookFailure(error: unknown, addon: Addon, context: StepContext): Promise<unknown> {
  if (!(error instanceof OperatorError) || error.problem.code !== 'addon-failed') return error;
  const { releases, readiness } = context.clients.kube;
  const release = await releases.latest(addon);
  const { hooks = [] } = release?.status === 'failed' ? await releases.read(release) : {};
  const failed = hooks
    .filter(({ last_run }) => last_run?.phase === 'Failed')
    .flatMap(({ manifest }) => refsIn(manifest, addon));
  const [why] = (await Promise.all(failed.map((ref) => readiness.check(ref)))).flatMap((each) => each?.why ?? []);
  return why ? new OperatorError({ ...error.problem, message: `${error.message}\n${why}` }) : error;
}

function refsIn(manifest: string, { name, namespace }: Release | Addon): ObjectRef[] {
  return parseObjects(manifest, `the release ${name}`).map((object) => refOf(object, namespace));
}
