import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import tseslint from 'typescript-eslint';

const belowApply = [
  'model',
  'template',
  'image',
  'clusterfile',
  'state',
  'ssh',
  'host',
  'kube',
  'etcd',
  'observe',
  'plan',
];

/** The folders of src/, each with the folders that it may import. cli/ may import all. */
const layers = {
  model: [],
  template: ['model'],
  clusterfile: ['model', 'template'],
  image: ['model', 'template'],
  state: ['model'],
  ssh: ['model'],
  host: ['model', 'ssh'],
  kube: ['model', 'ssh'],
  etcd: ['model', 'ssh'],
  observe: ['model', 'host', 'kube', 'etcd'],
  plan: ['model'],
  apply: belowApply,
  commands: [...belowApply, 'apply'],
  watch: [...belowApply, 'apply'],
  adopt: [...belowApply, 'apply'],
  ui: ['model'],
};

const importDirections = Object.entries(layers).map(([folder, allowed]) => {
  const forbidden = [...Object.keys(layers), 'cli'].filter((other) => other !== folder && !allowed.includes(other));
  const patterns = [
    { regex: `^(\\.\\./)+(${forbidden.join('|')})/`, message: `${folder}/ may import: ${allowed.join(', ')}.` },
  ];
  if (folder === 'plan') patterns.push({ regex: '^[^.]', message: 'The planner is pure: it imports no package.' });
  return { files: [`src/${folder}/**`], rules: { 'no-restricted-imports': ['error', { patterns }] } };
});

export default defineConfig(
  { ignores: ['dist/'] },
  js.configs.recommended,
  tseslint.configs.recommended,
  { rules: { '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }] } },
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
    ignores: ['src/plan/{gate,draft}.ts'],
    rules: {
      'no-restricted-syntax': [
        'error',
        { selector: "NewExpression[callee.name='Draft']", message: 'Every plan goes through guardedPlan.' },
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
