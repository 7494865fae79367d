import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, it } from 'vitest';

// The linter holds the directions between folders. This covers the files within them, and imports of types too.
it('has no import cycles', () => {
  const importsOf = (file: string) =>
    [...readFileSync(file, 'utf8').matchAll(/ from '(\.[^']+)\.js';$/gm)].map(([, path]) =>
      join(dirname(file), `${path}.ts`),
    );
  const cycles = [];
  const seen = new Set();
  function visit(file: string, path: string[]) {
    if (path.includes(file)) cycles.push([...path.slice(path.indexOf(file)), file].join(' > '));
    if (seen.has(file)) return;
    seen.add(file);
    for (const next of importsOf(file)) visit(next, [...path, file]);
  }
  for (const file of readdirSync('src', { recursive: true })) if (file.endsWith('.ts')) visit(join('src', file), []);
  expect(seen.size).toBeGreaterThan(100);
  expect(cycles).toEqual([]);
});
