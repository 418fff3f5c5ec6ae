// One object as it lies in memory.

/** @import { Child } from 'siphon/dom.js' */
/** @import { App } from 'siphon/model/app.js' */
/** @import { HeapObject } from 'siphon/model/types.js' */
import { h } from 'siphon/dom.js';
import { membersOf, simpleName } from 'siphon/model/lookup.js';
import { count, hex, t } from 'siphon/text/index.js';
import { answered, paged } from 'siphon/views/parts/list.js';
import { monitorLine, whereabouts } from 'siphon/views/parts/object.js';
import { code, note, panel, section } from 'siphon/views/parts/panel.js';
import { objectName, slotRow, valueView } from 'siphon/views/parts/value.js';

/** @typedef {{ offset: number, size: number, kind: string, label: Child, shown?: Child }} Stretch */

/**
 * @param {HeapObject} object
 * @param {HeapObject} old
 */
function markWord(object, old) {
  const field = (
    /** @type {'hash' | 'age' | 'contended' | 'locked'} */ name,
    /** @type {number} */ width,
    /** @type {Child} */ shown,
  ) =>
    h(
      `.bits.${name}`,
      { class: { changed: object[name] !== old[name] } },
      h('code', Number(object[name]).toString(2).padStart(width, '0')),
      h('span', t(name === 'age' ? 'ageBits' : name)),
      h('b', shown),
    );
  const { hash, age, contended, locked } = object;
  return h(
    '.mark',
    field('hash', 26, hash ? hex(hash) : t('noHash')),
    field('age', 4, age),
    field('contended', 1, String(contended)),
    field('locked', 1, String(locked)),
  );
}

/**
 * The header and the members, with padding wherever there is neither.
 * @param {App} app
 * @param {number} id
 */
function stretchesOf(app, id) {
  const { type, size, length, values } = app.state.objects[id];
  const { name, address } = app.state.types[type];
  const classLink = h('button.link', { onclick: () => app.showClass(type) }, `${hex(address)} ${simpleName(name)}`);
  /** @type {Stretch[]} */
  const parts = [
    { offset: 0, size: 4, kind: 'head', label: t('markWord') },
    { offset: 4, size: 4, kind: 'head', label: t('classPointer'), shown: classLink },
    ...(length === undefined ? [] : [{ offset: 8, size: 4, kind: 'head', label: t('length'), shown: code(length) }]),
    ...membersOf(app.state, id).map(({ name: member, type, owner, value, ...place }) => {
      const label = [code(member), h('span.type', ` ${type}`, owner && owner !== simpleName(name) && ` · ${owner}`)];
      return { ...place, kind: 'member', label, shown: valueView(app, value, { type }) };
    }),
  ];
  const isWhole = (length ?? 0) <= values.length;
  return parts.flatMap((part, index) => {
    const end = part.offset + part.size;
    const gap = (parts[index + 1]?.offset ?? (isWhole ? size : end)) - end;
    return gap > 0 ? [part, { offset: end, size: gap, kind: 'padding', label: t('padding') }] : [part];
  });
}

/**
 * @param {App} app
 * @param {number} id
 */
function layoutTable(app, id) {
  const { bytes } = app.state.objects[id];
  const old = app.before.objects[id]?.bytes ?? bytes;
  const byte = (/** @type {number} */ offset) => {
    const [now, then] = [bytes, old].map((digits) => digits.slice(2 * offset, 2 * offset + 2));
    return h('span.byte', { class: { changed: now !== then } }, now);
  };
  const row = (/** @type {Stretch} */ { offset, size, kind, label, shown }) =>
    h(
      `tr.${kind}`,
      h('td.number', offset),
      h(
        'td.bytes',
        Array.from({ length: size }, (_, index) => byte(offset + index)),
      ),
      h('td', label),
      h('td', shown),
    );
  const headings = /** @type {const} */ (['offset', 'bytesColumn', 'holdsColumn', 'value']).map((name) =>
    h('th', t(name)),
  );
  return h('table.layout', h('thead', h('tr', headings)), h('tbody', stretchesOf(app, id).map(row)));
}

/**
 * A search of a large heap takes a while, so it waits to be asked for.
 * @param {App} app
 * @param {number} id
 */
function pathFromRoot(app, id) {
  const key = `path ${id} ${app.index}`;
  if (app.canAsk && !app.choices.get(key))
    return h('button.small', { onclick: () => app.choose(key, true) }, t('findPath'));
  /** @typedef {{ kind: 'frame' | 'static' | 'vm' | 'member', name: string, to: { value: string, label: string } }} Link */
  return answered(app, 'path', { id }, (/** @type {{ links: Link[], omitted: number }} */ { links, omitted }) => {
    const items = links.map(({ kind, name, to }, index) => [
      omitted > 0 && index === links.length / 2 && h('li.note', t('more', count(omitted))),
      h('li', kind !== 'member' && `${t(`root.${kind}`)} `, name && code(name), ' → ', valueView(app, to.value, to)),
    ]);
    return links.length > 0 ? h('ol.path', items) : note(t('unreachable'));
  });
}

/**
 * @param {App} app
 * @param {number | undefined} id
 */
export function objectPanel(app, id) {
  const object = app.state.objects[id ?? 0];
  if (id === undefined || !object)
    return panel('object-bytes', h('h2', t('layout')), note(t(id ? 'notCaptured' : 'pickObject')));
  const elements = () =>
    paged(app, 'elements', { id }, (rows, from) =>
      rows.map(({ value, label }, index) =>
        slotRow(app, { name: `[${from + index}]`, value, shown: valueView(app, value, { label }) }),
      ),
    );
  return panel(
    'object-bytes',
    [h('h2.title', objectName(app.state, id), h('span.id', ` @${id}`)), h('span.aside', whereabouts(app, id))],
    section(t('layout'), layoutTable(app, id), note(t('layoutNote'))),
    section(t('markWord'), markWord(object, app.before.objects[id] ?? object)),
    section(t('monitor'), monitorLine(app, id) || note(t('unlocked'))),
    section(t('keptAlive'), pathFromRoot(app, id)),
    (object.length ?? 0) > object.values.length && section(t('elements'), elements()),
  );
}
