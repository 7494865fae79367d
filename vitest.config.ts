import { defineConfig } from 'vitest/config';

const minutes = 60_000;
const onTheLab = { testTimeout: 10 * minutes, hookTimeout: 15 * minutes };

export default defineConfig({
  test: {
    // A lab keeps about one core busy.
    maxWorkers: 2,
    projects: [
      {
        test: {
          name: 'unit',
          include: ['test/**/*.test.ts'],
          exclude: ['**/*.{lab,long}.test.ts'],
          testTimeout: minutes,
        },
      },
      { test: { name: 'lab', include: ['test/**/*.lab.test.ts'], ...onTheLab } },
      { test: { name: 'long', include: ['test/**/*.long.test.ts'], ...onTheLab, testTimeout: 30 * minutes } },
    ],
  },
});
