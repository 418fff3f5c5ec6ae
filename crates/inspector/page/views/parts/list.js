// Long lists, a page at a time.

/** @import { Child } from 'siphon/dom.js' */
/** @import { App } from 'siphon/model/app.js' */
/** @import { Parameters } from 'siphon/model/connection.js' */
import { h } from 'siphon/dom.js';
import { count, t } from 'siphon/text/index.js';
import { note } from 'siphon/views/parts/panel.js';

/**
 * What has been typed in a search box, and the box.
 * @param {App} app
 * @param {string} name
 */
export function searchBox(app, name) {
  const text = String(app.choices.get(`search ${name}`) ?? '');
  const oninput = (/** @type {any} */ event) => app.choose(`search ${name}`, event.target.value);
  return {
    text,
    box: h('input.search', {
      type: 'search',
      placeholder: t('search'),
      'aria-label': t('search'),
      value: text,
      oninput,
    }),
  };
}

/**
 * Shows the answer to a request, or why there is none.
 * @param {App} app
 * @param {string} name
 * @param {Parameters} parameters
 * @param {(answer: any) => Child} show
 */
export function answered(app, name, parameters, show) {
  if (!app.canAsk) return note(t('needsVm'));
  const { value, error } = app.ask(name, parameters);
  return error ? h('p.note.error', error) : value === undefined ? h('p.note.loading', t('loading')) : show(value);
}

/**
 * @param {App} app
 * @param {string} key The name of the choice that holds where the page starts.
 * @param {{ total: number, from: number, size: number, rows: any[] }} page
 * @param {(rows: any[], from: number) => Child} show
 */
function withPager(app, key, { total, from, size, rows }, show) {
  const turn = (/** @type {'previous' | 'next'} */ label, /** @type {number} */ to) =>
    h('button.small', { disabled: to < 0 || to >= total, onclick: () => app.choose(key, to) }, t(label));
  const range = h('span', t('range', count(from + 1), count(from + rows.length), count(total)));
  const pager =
    (total > size || from > 0) && h('.pager', turn('previous', from - size), range, turn('next', from + size));
  return h('.paged', total === 0 ? note(t('none')) : show(rows, from), pager);
}

/**
 * A list that the server gives a page at a time.
 * @param {App} app
 * @param {string} name
 * @param {Parameters} parameters
 * @param {(rows: any[], from: number) => Child} show
 */
export function paged(app, name, parameters, show) {
  const key = `page ${name} ${JSON.stringify(parameters)}`;
  return answered(app, name, { ...parameters, from: app.choices.get(key) ?? 0 }, (page) =>
    withPager(app, key, page, show),
  );
}

/**
 * A list that is here in full.
 * @template T
 * @param {App} app
 * @param {string} name
 * @param {T[]} items
 * @param {(item: T, index: number) => Child} show
 */
export function pagedHere(app, name, items, show) {
  const [key, size] = [`page ${name}`, 60];
  const from = app.choices.get(key) ?? 0;
  const page = { total: items.length, from, size, rows: items.slice(from, from + size) };
  return withPager(app, key, page, (rows) => rows.map((item, index) => show(item, from + index)));
}
