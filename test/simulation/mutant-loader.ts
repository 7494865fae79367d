import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import ts from 'typescript';
import { createViteServer } from 'vitest/node';
import type { History } from './history.js';
import { type Mutant, mutants } from './mutants.js';
import { UNEXPLAINED } from './promises/07-can-be-killed.js';

const SOURCE = join(import.meta.dirname, '../../src');

interface Place {
  path: string;
  /** Just inside the opening brace of the function's body. */
  offset: number;
}

/**
 * Loads a second copy of the simulation, over a product that has every mutant behind a switch, so that the product
 * is compiled once for them all.
 */
export async function plantMutants() {
  const paths = readdirSync(SOURCE, { recursive: true, encoding: 'utf8' }).filter((path) => path.endsWith('.ts'));
  const files = new Map(paths.map((path) => [join(SOURCE, path), readFileSync(join(SOURCE, path), 'utf8')]));
  const patches = mutants.flatMap((mutant) =>
    [mutant, mutant.also].filter(Boolean).map((patch) => ({ mutant, patch, places: findBodies(patch.in, files) })),
  );

  function transform(code: string, path: string) {
    const here = patches.flatMap((each) => each.places.flatMap((at) => (at.path === path ? { ...each, ...at } : [])));
    for (const { mutant, patch, offset } of here.sort((a, b) => b.offset - a.offset)) {
      const injected = 'body' in patch ? `${patch.body} return;` : patch.prelude;
      code = `${code.slice(0, offset)} if (globalThis.plantedBug === ${JSON.stringify(mutant.bug)}) { ${injected} }${code.slice(offset)}`;
    }
    return code;
  }

  const server = await createViteServer({
    configFile: false,
    server: { middlewareMode: true, ws: false, watch: null },
    optimizeDeps: { noDiscovery: true },
    plugins: [{ name: 'plant', enforce: 'pre', transform }],
  });
  const { check } = await server.ssrLoadModule(join(import.meta.dirname, 'play.ts'));

  async function firstViolation(history: History, bug?: string): Promise<string | undefined> {
    Object.assign(globalThis, { plantedBug: bug });
    return check(history).then(
      () => undefined,
      (error: Error) => error.message.split('\n')[0],
    );
  }

  /** Returns what caught the mutant. Throws if it survives, or if the test of it proves nothing. */
  async function kill(mutant: Mutant) {
    const stale = patches.find((each) => each.mutant === mutant && each.places.length !== 1);
    if (stale)
      throw new Error(
        `It no longer applies: src/ declares ${stale.patch.in} ${stale.places.length} times. Correct "in" in test/simulation/mutants.ts.`,
      );
    const without = await firstViolation(mutant.history);
    if (without) throw new Error(`Its history fails without it. ${without}`);
    const violation = await firstViolation(mutant.history, mutant.bug);
    if (!violation)
      throw new Error(
        `It survives. If ${mutant.in} was changed, check that the names in the mutant's code still exist.`,
      );
    // A mutant that uses a name the product no longer has would crash, which does not count as caught.
    if (!violation.startsWith(`Broken: promise ${mutant.breaks},`) || violation.includes(UNEXPLAINED))
      throw new Error(`It was to break promise ${mutant.breaks}. ${violation}`);
    return violation;
  }

  return { kill, close: () => server.close() };
}

function findBodies(name: string, files: ReadonlyMap<string, string>): Place[] {
  const [outer, method] = name.split('.');
  const declares = new RegExp(`(function|class) ${outer}\\b`);
  return [...files].flatMap(([path, code]) => {
    if (!declares.test(code)) return [];
    const { statements } = ts.createSourceFile(path, code, ts.ScriptTarget.Latest, true);
    const functions = method
      ? statements
          .filter(ts.isClassDeclaration)
          .flatMap((each) => (each.name?.text === outer ? each.members.filter(ts.isMethodDeclaration) : []))
      : statements.filter(ts.isFunctionDeclaration);
    return functions
      .filter((each) => each.body && each.name?.getText() === (method ?? outer))
      .map(({ body }) => ({ path, offset: body.getStart() + 1 }));
  });
}
