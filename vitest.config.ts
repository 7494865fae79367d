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
          exclude: ['**/*.{lab,long,vm}.test.ts'],
          testTimeout: minutes,
        },
      },
      { test: { name: 'lab', include: ['test/**/*.lab.test.ts'], ...onTheLab } },
      { test: { name: 'long', include: ['test/**/*.long.test.ts'], ...onTheLab, testTimeout: 30 * minutes } },
      // A virtual machine needs the whole machine, so it runs after the other long tests and not beside them.
      { test: { name: 'vm', include: ['test/**/*.vm.test.ts'], ...onTheLab, testTimeout: 30 * minutes } },
    ],
  },
});
