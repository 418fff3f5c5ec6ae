// The method area in full: every class by loader, one of them in detail, and the interned strings.

/** @import { Child } from 'siphon/dom.js' */
/** @import { App, Tab } from 'siphon/model/app.js' */
/** @import { ClassState } from 'siphon/model/types.js' */
/** @import { Phrase } from 'siphon/text/index.js' */
import { h } from 'siphon/dom.js';
import { simpleName } from 'siphon/model/lookup.js';
import { hex, t } from 'siphon/text/index.js';
import { classState, classVariables, tableRow } from 'siphon/views/overview/method-area.js';
import { paged, pagedHere, searchBox } from 'siphon/views/parts/list.js';
import { className, note, panel, section } from 'siphon/views/parts/panel.js';
import { poolRow } from 'siphon/views/parts/pool.js';
import { valueView } from 'siphon/views/parts/value.js';

/** @typedef {{ id: number, name: string, loader: string, state: ClassState['state'] }} Listed */

/** @param {App} app */
export const chosenClass = (app) => app.class ?? app.focus?.method.type ?? 0;

/**
 * Every loaded class if the VM can be asked, and otherwise those that the step holds.
 * @param {App} app
 * @param {Tab} tab
 */
export function classListPanel(app, tab) {
  const { text, box } = searchBox(app, 'classes');
  const show = (/** @type {Listed[]} */ rows) =>
    rows.map(({ id, name, loader, state }, index) => [
      loader !== rows[index - 1]?.loader && h('h4', t('loader', loader)),
      h(
        'button.row',
        { title: name, 'aria-current': id === chosenClass(app) && 'true', onclick: () => app.showClass(id, tab) },
        className(name),
        state !== 'Initialized' && h('span.number', t(`class.${state}`)),
      ),
    ]);
  const { classes, types, declarations } = app.state;
  const held = Object.keys(classes).map((id) => ({
    id: Number(id),
    name: types[id].name,
    loader: declarations[id].loader,
    state: classes[id].state,
  }));
  const rows = app.canAsk
    ? paged(app, 'classes', { filter: text }, show)
    : show(held.filter(({ name }) => name.toLowerCase().includes(text.toLowerCase())));
  return panel('class-list', [h('h2', t('classesByLoader')), box], rows);
}

/**
 * @param {App} app
 * @param {number} id
 */
function classPanel(app, id) {
  const { types, classes, declarations } = app.state;
  if (!classes[id]) return panel('class-detail', h('h2.title', types[id]?.name), note(t('notCaptured')));
  const { loader, module, modifiers, supertypes, interfaces, fields, methods, vtable, pool } = declarations[id];
  const { mirror, itable } = classes[id];
  const fact = (/** @type {string} */ name, /** @type {Child} */ value) =>
    h('.fact', h('span', name), h('span', value));
  /** @type {<T>(title: Phrase, items: T[], show: (item: T, index: number) => Child, remark?: Child) => Child} */
  const listed = (title, items, show, remark) =>
    items.length > 0 && section(t(title), h('.rows', pagedHere(app, `${title} ${id}`, items, show)), remark);
  const member = (/** @type {string} */ before, /** @type {string} */ name, /** @type {Child} */ after = undefined) =>
    h('.slot.member', h('span.type', before), h('span.name', name), after);
  const offsetOf = (/** @type {string} */ name) =>
    types[id].fields.findLast((field) => field.name === name)?.offset ?? 0;
  const superclasses = supertypes.map((id) =>
    h('button.link', { onclick: () => app.showClass(id) }, simpleName(types[id].name)),
  );
  const left = [
    h(
      'section.part',
      superclasses.length > 0 &&
        fact(
          t('extends'),
          superclasses.map((link, index) => [index > 0 && ' → ', link]),
        ),
      interfaces.length > 0 && fact(t('implements'), interfaces.join(', ')),
      mirror && fact(t('classObject'), valueView(app, mirror)),
    ),
    listed('classVariables', classVariables(app, id), (row) => row),
    listed(
      'fields',
      fields.filter((field) => !field.static),
      ({ modifiers, type, name }) =>
        member(`${modifiers} ${type}`, name, h('span.type', t('to.offset', offsetOf(name)))),
    ),
    listed('methods', methods, ({ modifiers, returns, name }) => member(`${modifiers} ${returns}`, name)),
    listed(
      'vtable',
      vtable,
      (entry, index) => tableRow(entry, index, h(`span.tag.${entry.origin}`, t(`origin.${entry.origin}`))),
      note(t('vtableNote')),
    ),
    listed('itable', itable, (entry) => tableRow(entry, entry.index, h('span.type', entry.interface))),
  ];
  const heading = [
    h('span.subtitle', modifiers),
    h('h2.title', types[id].name),
    classState(app, id),
    h(
      'span.subtitle.aside',
      [hex(types[id].address), t('loader', loader), module && t('module', module)].filter(Boolean).join(' · '),
    ),
  ];
  const right = listed('runtimePool', pool, (entry) => poolRow(app, id, entry, { inFull: true }));
  return panel('class-detail', heading, h('.columns', h('', left), h('', right)));
}

/** @param {App} app */
function stringsPanel(app) {
  const { text, box } = searchBox(app, 'strings');
  const rows = paged(app, 'strings', { filter: text }, (rows) =>
    h(
      '.chips',
      rows.map(({ value, label }) => valueView(app, value, { label })),
    ),
  );
  return panel('strings', [h('h2', t('internedStrings')), box], rows);
}

/** @param {App} app */
export function classesView(app) {
  return [
    h('.side', classListPanel(app, 'classes'), app.status !== 'recording' && stringsPanel(app)),
    classPanel(app, chosenClass(app)),
  ];
}
