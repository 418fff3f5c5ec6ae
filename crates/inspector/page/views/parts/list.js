// A long list that the server gives a page at a time.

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
  return error ? h('p.note.error', error) : value === undefined ? note(t('loading')) : show(value);
}

/**
 * @param {App} app
 * @param {string} name
 * @param {Parameters} parameters
 * @param {(rows: any[], from: number) => Child} show
 */
export function paged(app, name, parameters, show) {
  const key = `page ${name} ${JSON.stringify(parameters)}`;
  return answered(app, name, { ...parameters, from: app.choices.get(key) ?? 0 }, ({ total, from, size, rows }) => {
    const turn = (/** @type {'previous' | 'next'} */ label, /** @type {number} */ to) =>
      h('button.small', { disabled: to < 0 || to >= total, onclick: () => app.choose(key, to) }, t(label));
    const range = h('span', t('range', count(from + 1), count(from + rows.length), count(total)));
    const pager =
      (total > size || from > 0) && h('.pager', turn('previous', from - size), range, turn('next', from + size));
    return h('.paged', total === 0 ? note(t('none')) : show(rows, from), pager);
  });
}
