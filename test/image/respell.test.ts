import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { buildPlanInput } from '../../src/plan/build-input.js';
import { newImages } from '../../src/plan/software/choose-images.js';
import { LazyImageStore } from '../../src/session/images.js';
import { inspectImages } from '../../src/session/inspect-images.js';
import { addressOf } from '../plan/scenario-hosts.js';
import { scenarioOf } from '../plan/scenario.js';
import { namedArchive, newFolder, newStore, rootfsLabels } from './samples.js';

const [rootfs, application] = ['127.0.0.1:1/team/k8s:v1', '127.0.0.1:1/team/app:v1'];
const rootfsArchive = (content: string) => namedArchive([[['file', content]]], rootfs, { Labels: rootfsLabels });
const applicationArchive = (content: string, name = application) => namedArchive([[['file', content]]], name);
const contentDigestOf = async (archive: string) => (await newStore().inspect(archive, 'amd64')).contentDigest;

/** Plans a cluster that has `rootfs` and `application`, with a file that lists these. */
async function planWith(listed: string[], digests?: Record<string, string>) {
  const host = { record: { images: [rootfs] }, facts: { architecture: 'amd64' } };
  const { input, plan } = scenarioOf({ cluster: 'm1 w1', hosts: { m1: host, w1: host } });
  const images = {
    rootfs: { reference: rootfs, version: 'v1.34.3' },
    patches: [],
    applications: [application],
    digests,
  };
  const registry = { address: addressOf('m1'), domain: 'sealos.hub', target: addressOf('m1') };
  const known = {
    ...input,
    record: { ...input.record, images, registry },
    desired: { ...input.desired, images: listed },
  };
  const store = new LazyImageStore({ cacheFolder: newFolder(), retryDelaysMs: [] });
  const built = buildPlanInput(known, await inspectImages(newImages(known), known, store));
  const { steps, warnings } = plan(built);
  return { kinds: steps.map(({ kind }) => kind), warnings, record: built.record };
}

describe('an image under another reference', () => {
  it('plans nothing, and is recorded under the new one', async () => {
    const listed = [await rootfsArchive('a'), await applicationArchive('b', 'any/name:v2')];
    const digests = { [rootfs]: await contentDigestOf(listed[0]), [application]: await contentDigestOf(listed[1]) };
    const { kinds, warnings, record } = await planWith(listed, digests);
    expect([kinds, warnings]).toEqual([[], []]);
    expect(record.images).toMatchObject({ rootfs: { reference: listed[0] }, applications: [listed[1]] });
    expect(record.hosts.get(addressOf('w1')).images).toEqual([listed[0]]);
  });

  it('is installed if its content differs', async () => {
    const digests = { [application]: await contentDigestOf(await applicationArchive('old')) };
    expect((await planWith([rootfs, await applicationArchive('new')], digests)).kinds).toContain('application');
  });

  it('goes by version and name where no digest is on record', async () => {
    expect((await planWith([await rootfsArchive('a'), await applicationArchive('b')])).kinds).toEqual([]);
    const other = await applicationArchive('b', 'team/app:v2');
    expect((await planWith([rootfs, application, other])).kinds).toContain('application');
  });

  it('counts once if the file lists both', async () => {
    const copy = join(newFolder(), 'copy.tar');
    copyFileSync(await applicationArchive('b'), copy);
    const { kinds, record } = await planWith([rootfs, application, copy]);
    expect([kinds, record.images.applications]).toEqual([[], [application]]);
  });
});
