import js from '@eslint/js';
import globals from 'globals';

export default [
  js.configs.recommended,
  { languageOptions: { globals: globals.browser }, rules: { eqeqeq: 'error', 'prefer-const': ['error', { destructuring: 'all' }] } },
  { files: ['browser-tests/**'], languageOptions: { globals: globals.node } },
  {
    // A program's strings must stay text.
    files: ['page/**'],
    rules: {
      'no-eval': 'error',
      'no-restricted-properties': ['error', ...['innerHTML', 'outerHTML', 'insertAdjacentHTML'].map((property) => ({ property }))],
    },
  },
];
