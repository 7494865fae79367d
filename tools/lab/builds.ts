import { type Build, ensureBuild } from './cache.js';
import { kindsOf, type LabOptions } from './options.js';
import { ensureStockBuild, type StockBuild } from './stock/build.js';
import { ensureVmBuild, type VmBuild } from './vm/build.js';

/** A lab with a stock build has a mirror. */
export type Builds = Readonly<{ build: Build; stock?: StockBuild; vm?: VmBuild }>;

/** Builds what such a lab needs, unless it is cached. */
export async function ensureBuilds(options: LabOptions): Promise<Builds> {
  const kinds = kindsOf(options);
  const build = await ensureBuild(options.kubernetes);
  if (!options.mirror && kinds.every((kind) => kind === 'prepared')) return { build };

  const stock = await ensureStockBuild();
  return { build, stock, vm: kinds.includes('vm') ? await ensureVmBuild(stock) : undefined };
}
