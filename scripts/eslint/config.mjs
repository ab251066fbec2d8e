import js from '@eslint/js';
import globals from 'globals';
import typescript from 'typescript-eslint';

export default [
  { ignores: ['**/build/', 'dist/', '**/node_modules/'] },
  js.configs.recommended,
  {
    languageOptions: { globals: { ...globals.browser, ...globals.node } },
    rules: { eqeqeq: 'error', 'prefer-const': 'error' },
  },
  ...typescript.configs.recommendedTypeChecked.map((config) => ({ ...config, files: ['npm/**/*.ts'] })),
  {
    files: ['npm/**/*.ts'],
    languageOptions: { parserOptions: { project: 'npm/tsconfig.json', tsconfigRootDir: process.cwd() } },
  },
];
