// The heap's contents: the objects of this step, every class's share, and one object in full.

/** @import { App } from 'siphon/model/app.js' */
import { h } from 'siphon/dom.js';
import { simpleName } from 'siphon/model/lookup.js';
import { bytes, count, t } from 'siphon/text/index.js';
import { objectPanel } from 'siphon/views/object-bytes.js';
import { paged, searchBox } from 'siphon/views/parts/list.js';
import { collectButton } from 'siphon/views/parts/object.js';
import { bar, className, note, panel } from 'siphon/views/parts/panel.js';
import { objectName, valueView } from 'siphon/views/parts/value.js';

/**
 * @param {App} app
 * @param {{ id: number, name: string }} chosen
 */
function instancesPanel(app, { id, name }) {
  const close = h('button.small.aside', { onclick: () => app.choose('instances', undefined) }, t('histogram'));
  const rows = paged(app, 'instances', { id }, (rows) =>
    h(
      '.chips',
      rows.map(({ value, label }) => valueView(app, value, { label })),
    ),
  );
  return panel('histogram', [h('h2', t('instances', simpleName(name))), close], rows);
}

/** @param {App} app */
function histogramPanel(app) {
  const { text, box } = searchBox(app, 'histogram');
  const row = (/** @type {{ id: number, name: string, count: number, bytes: number, share: number }} */ entry) =>
    h(
      'button.row',
      { title: entry.name, onclick: () => app.choose('instances', entry) },
      className(entry.name),
      h('span.number', `×${count(entry.count)}`),
      h('span.number', bytes(entry.bytes)),
      bar({ used: entry.share, limit: 1 }),
    );
  const rows = paged(app, 'histogram', { filter: text }, (rows) => [note(t('histogramNote')), rows.map(row)]);
  return panel('histogram', [h('h2', t('histogram')), box], rows);
}

/** @param {App} app */
export function heapView(app) {
  const { objects, types } = app.state;
  const isOwn = (/** @type {number} */ id) => Number(types[objects[id].type].application);
  const ids = Object.keys(objects)
    .map(Number)
    .sort((a, b) => isOwn(b) - isOwn(a));
  const shown = app.object ?? ids.at(0);
  const row = (/** @type {number} */ id) =>
    h(
      'button.row',
      { 'aria-current': id === shown && 'true', onclick: () => app.showObject(id) },
      h('span.name', objectName(app.state, id), h('span.id', ` @${id}`)),
      h('span.number', bytes(objects[id].size)),
    );
  const instances = app.choices.get('instances');
  const heading = [h('h2', t('objectsHere')), h('span.aside', collectButton(app, 'collect'))];
  return [
    panel('objects', heading, ids.map(row)),
    objectPanel(app, shown),
    app.status !== 'recording' && (instances ? instancesPanel(app, instances) : histogramPanel(app)),
  ];
}
