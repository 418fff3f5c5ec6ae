// What the buttons and the keys do.

/** @import { App } from 'siphon/model/app.js' */
import { h } from 'siphon/dom.js';
import { t } from 'siphon/text/index.js';

/** @param {App} app */
function nextThread(app) {
  const ids = Object.keys(app.state.threads)
    .filter((id) => app.state.threads[id].followed)
    .map(Number);
  if (ids.length > 0) app.showThread(ids[(ids.indexOf(app.thread ?? 0) + 1) % ids.length]);
}

function toggleTheme() {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  style.colorScheme = isDark ? 'light' : 'dark';
}

/** @satisfies {Record<string, { key: string, label?: string, run: (app: App) => unknown }>} */
export const COMMANDS = {
  instruction: { key: 'ArrowRight', label: '→', run: (app) => app.advance('instruction') },
  back: { key: 'ArrowLeft', label: '←', run: (app) => app.seek(app.index - 1) },
  into: { key: 'i', run: (app) => app.advance('into') },
  over: { key: 'n', run: (app) => app.advance('over') },
  out: { key: 'o', run: (app) => app.advance('out') },
  run: { key: 'r', run: (app) => app.advance('run') },
  pause: { key: 'p', run: (app) => app.isLive && app.command('pause') },
  first: { key: 'Home', run: (app) => app.seek(0) },
  last: { key: 'End', run: (app) => app.seek(Infinity) },
  throw: { key: 'e', run: (app) => app.toggleStopOnThrow() },
  thread: { key: 't', run: nextThread },
  collect: { key: 'g', run: (app) => app.isLive && app.canAsk && app.command('collect', { full: false }) },
  theme: { key: 'd', run: toggleTheme },
  keys: { key: '?', run: () => document.getElementById('keys')?.togglePopover() },
};

/** @typedef {keyof typeof COMMANDS} Command */

/** @param {Command} name */
function keyLabel(name) {
  const command = COMMANDS[name];
  return 'label' in command ? command.label : command.key;
}

/** @param {Command} name */
export const tooltip = (name) => `${t(`help.${name}`)} (${keyLabel(name)})`;

export function keyList() {
  const names = /** @type {Command[]} */ (Object.keys(COMMANDS));
  const rows = names.map((name) => h('tr', h('td', h('kbd', keyLabel(name))), h('td', t(`help.${name}`))));
  return h('aside', { id: 'keys', popover: true }, h('h2', t('help.keys')), h('table', rows));
}

/** @param {App} app */
export function listenToKeys(app) {
  addEventListener('keydown', (event) => {
    const isTyping = event.target instanceof Element && event.target.matches('input.search, select');
    const command = Object.values(COMMANDS).find(({ key }) => key === event.key);
    if (!command || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    // A button that was clicked would otherwise gain a focus ring.
    if (document.activeElement instanceof HTMLButtonElement) document.activeElement.blur();
    command.run(app);
  });
}
