// The whole page: the tabs above, the chosen view, and the controls and timeline below.

/** @import { Child } from 'siphon/dom.js' */
/** @import { App, Tab } from 'siphon/model/app.js' */
import { h } from 'siphon/dom.js';
import { LANGUAGE_NAMES, language, setLanguage, t } from 'siphon/text/index.js';
import { breakpointList } from 'siphon/views/breakpoints.js';
import { classFileView } from 'siphon/views/class-file.js';
import { classesView } from 'siphon/views/classes.js';
import { COMMANDS, keyList, tooltip } from 'siphon/views/commands.js';
import { compiledView } from 'siphon/views/compiled.js';
import { controls } from 'siphon/views/controls.js';
import { heapView } from 'siphon/views/heap.js';
import { memoryView } from 'siphon/views/memory.js';
import { overview } from 'siphon/views/overview/overview.js';
import { icon } from 'siphon/views/parts/icons.js';
import { note } from 'siphon/views/parts/panel.js';

/** @type {Record<Tab, (app: App) => Child>} */
const VIEWS = {
  overview,
  heap: heapView,
  classes: classesView,
  memory: memoryView,
  compiled: compiledView,
  file: classFileView,
};

/** @param {App} app */
function header(app) {
  const tabs = /** @type {Tab[]} */ (
    app.status === 'browsing'
      ? ['file']
      : Object.keys(VIEWS).filter((tab) => tab !== 'compiled' || app.status !== 'recording')
  );
  const tabButton = (/** @type {Tab} */ tab) =>
    h(
      'button',
      { role: 'tab', 'aria-selected': String(tab === app.tab), onclick: () => app.set({ tab }) },
      t(`tab.${tab}`),
    );
  const onchange = (/** @type {any} */ event) => {
    setLanguage(event.target.value);
    event.target.blur();
    app.render();
  };
  const languages = Object.entries(LANGUAGE_NAMES).map(([value, name]) =>
    h('option', { value, selected: value === language() }, name),
  );
  const tool = (/** @type {'theme' | 'keys'} */ name) =>
    h('button.plain', { title: tooltip(name), onclick: COMMANDS[name].run }, icon(name));
  return h(
    'header.top',
    h('h1', icon('logo'), 'Siphon'),
    h('nav', { role: 'tablist' }, tabs.map(tabButton)),
    h('select', { 'aria-label': t('language'), onchange }, languages),
    tool('theme'),
    tool('keys'),
  );
}

/** @param {App} app */
export function page(app) {
  const isBrowsing = app.status === 'browsing';
  const view =
    isBrowsing || app.history.length > 0
      ? h(`main.${app.tab}`, { 'data-key': app.tab }, VIEWS[app.tab](app))
      : h('main.blank', note(t(app.status === 'starting' ? 'status.starting' : 'noSteps')));
  return [header(app), view, !isBrowsing && controls(app), keyList(), breakpointList(app)];
}
