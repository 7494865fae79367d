import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import tseslint from 'typescript-eslint';

const clients = [
  'state',
  'ssh',
  'host',
  'kube',
  'etcd',
  'image',
  'download',
  'addon',
  'template',
  'clusterfile',
  'observe',
];

/** The folders of src/, lowest first, each with the folders that it may import besides util/ and model/. */
const layers = {
  template: [],
  clusterfile: ['template', 'addon'],
  image: ['template'],
  download: ['image'],
  addon: ['download'],
  state: [],
  ssh: [],
  host: ['ssh'],
  kube: ['ssh'],
  etcd: ['ssh'],
  observe: ['host', 'kube', 'etcd'],
  plan: [],
  session: [...clients, 'plan'],
  apply: [...clients, 'plan', 'session'],
  bundle: clients,
  commands: [...clients, 'plan', 'session', 'apply'],
  watch: [...clients, 'plan', 'session', 'apply'],
  import: [...clients, 'plan', 'session', 'apply'],
  ui: [],
};

const mayImport = {
  util: [],
  model: ['util'],
  ...Object.fromEntries(Object.entries(layers).map(([folder, others]) => [folder, ['util', 'model', ...others]])),
};

/** A folder's name may recur deeper down, as in plan/etcd/, so each depth has a rule of its own. */
const importDirections = Object.entries(mayImport).flatMap(([folder, allowed]) => {
  const forbidden = [...Object.keys(mayImport), 'cli'].filter((other) => other !== folder && !allowed.includes(other));
  return [1, 2, 3].map((depth) => {
    const regex = `^(\\.\\./){${depth}}(${forbidden.join('|')})/`;
    const patterns = [{ regex, message: `${folder}/ may import: ${allowed.join(', ')}.` }];
    if (folder === 'plan') patterns.push({ regex: '^[^.]', message: 'The planner is pure: it imports no package.' });
    const files = [`src/${folder}/${'*/'.repeat(depth - 1)}*.ts`];
    return { files, rules: { 'no-restricted-imports': ['error', { patterns }] } };
  });
});

export default defineConfig(
  { ignores: ['dist/'] },
  js.configs.recommended,
  tseslint.configs.recommended,
  { rules: { '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }] } },
  {
    // Programs that Node runs on the lab's hosts, as they are.
    files: ['tools/**/*.mjs'],
    languageOptions: {
      globals: Object.fromEntries(
        ['AbortSignal', 'btoa', 'Buffer', 'console', 'fetch', 'process', 'URL'].map((name) => [name, 'readonly']),
      ),
    },
  },
  {
    files: ['src/**'],
    extends: [tseslint.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/switch-exhaustiveness-check': ['error', { considerDefaultExhaustiveForUnions: true }],
    },
  },
  importDirections,
  {
    files: ['src/**'],
    ignores: ['src/plan/{safety/gate,builder}.ts'],
    rules: {
      'no-restricted-syntax': [
        'error',
        { selector: "NewExpression[callee.name='PlanBuilder']", message: 'Every plan goes through guardedPlan.' },
      ],
    },
  },
  {
    files: ['src/plan/**'],
    rules: {
      'no-restricted-globals': ['error', 'Date', 'process', 'performance', 'crypto', 'fetch', 'setTimeout'],
      'no-restricted-properties': ['error', { object: 'Math', property: 'random' }],
    },
  },
);
