// Setting breakpoints: in a listing's margin, or by name for code that is not on show.

/** @import { App } from 'siphon/model/app.js' */
import { h } from 'siphon/dom.js';
import { t } from 'siphon/text/index.js';
import { code, note } from 'siphon/views/parts/panel.js';

/**
 * @param {App} app
 * @param {string} place
 * @param {number} label
 */
export function gutter(app, place, label) {
  const attributes = { title: t('help.breakpoint'), 'aria-pressed': String(app.breakpoints.has(place)), tabindex: -1 };
  return h('button.gutter', attributes, { onclick: () => app.toggleBreakpoint(place) }, label);
}

/** @param {App} app */
export function breakpointList(app) {
  const onsubmit = (/** @type {any} */ event) => {
    event.preventDefault();
    const { value } = event.target.elements.place;
    if (!app.breakpoints.has(value)) app.toggleBreakpoint(value);
    event.target.reset();
  };
  const input = {
    name: 'place',
    placeholder: 'Main.java:12',
    pattern: String.raw`\S+:[1-9]\d*`,
    required: true,
    autofocus: true,
  };
  const row = (/** @type {string} */ place) =>
    h('li', code(place), h('button.small.aside', { onclick: () => app.toggleBreakpoint(place) }, t('remove')));
  return h(
    'aside',
    { id: 'breakpoints', popover: true },
    h('h2', t('breakpoints')),
    h('form', { onsubmit }, h('input.search', input, { 'aria-label': t('breakpoints') }), h('button.small', t('add'))),
    note(t('breakpointsNote')),
    h('ul', [...app.breakpoints].map(row)),
  );
}
