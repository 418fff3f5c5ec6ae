// The classes in use, each with its class variables and the constant pool entries that the current method uses.

/** @import { App } from 'siphon/model/app.js' */
import { h } from 'siphon/dom.js';
import { instructionAt, simpleName, staticsOf } from 'siphon/model/lookup.js';
import { t } from 'siphon/text/index.js';
import { icon } from 'siphon/views/parts/icons.js';
import { panel } from 'siphon/views/parts/panel.js';
import { isSymbolic, poolRow } from 'siphon/views/parts/pool.js';
import { slotRow } from 'siphon/views/parts/value.js';

/**
 * @param {App} app
 * @param {number} id
 */
export function classState({ state, before }, id) {
  const now = state.classes[id].state;
  return h(`span.tag.${now}`, { class: { changed: before.classes[id]?.state !== now } }, t(`class.${now}`));
}

/**
 * @param {App} app
 * @param {number} id
 */
export function classVariables(app, id) {
  const old = app.before.classes[id]?.statics;
  return staticsOf(app.state, id).map((field, index) =>
    slotRow(app, { ...field, changed: old && old[index] !== field.value }),
  );
}

/**
 * @param {App} app
 * @param {number} id
 */
function poolInUse(app, id) {
  const { focus, state } = app;
  if (focus?.method.type !== id) return undefined;
  const next = instructionAt(focus.method, focus.frame.bci)?.pool;
  const used = new Set(focus.method.code?.map(({ pool }) => pool));
  const { pool } = state.declarations[id];
  const rows = pool
    .filter(({ index }) => used.has(index))
    .map((entry) => poolRow(app, id, entry, { isNext: entry.index === next }));
  const tally = t('resolvedCount', Object.keys(state.classes[id].resolved).length, pool.filter(isSymbolic).length);
  return [h('h4', t('runtimePool'), h('span.aside', tally)), rows];
}

/**
 * An entry of a method table.
 * @param {{ name: string, owner: string }} entry
 * @param {number} index
 * @param {any} more Attributes, or something to show at the end.
 */
export function tableRow({ name, owner }, index, more) {
  const target = owner
    ? h('span.name', `→ ${owner}.${name}`)
    : [h('span.name', name), h('span.tag.symbolic', t('unselected'))];
  return h('.slot.virtual', h('span.index', index), target, more);
}

/**
 * The part of the receiver's table around the entry that the next call takes.
 * @param {App} app
 * @param {number} id
 */
function tableInUse({ state, thread }, id) {
  const call = state.threads[thread ?? 0]?.next?.call;
  if (call?.receiver !== id || call.index === undefined) return undefined;
  const row = (/** @type {{ name: string, owner: string }} */ entry, /** @type {number} */ index) =>
    tableRow(
      entry,
      index,
      index === call.index && { class: { next: true }, 'data-reveal': `${id} ${call.by} ${index}` },
    );
  if (call.by === 'vtable') {
    const rows = state.declarations[id].vtable.map((entry, index) => row(entry, index));
    return [h('h4', t('vtable')), rows.slice(Math.max(call.index - 2, 0), call.index + 3)];
  }
  const entries = state.classes[id].itable.filter((entry) => call.declared?.startsWith(`${entry.interface}.`));
  return [h('h4', t('itable')), entries.map((entry) => row(entry, entry.index))];
}

/**
 * @param {App} app
 * @param {number} id
 */
function classCard(app, id) {
  const variables = classVariables(app, id);
  return h(
    'article.card.class',
    { 'data-is': `class ${id}` },
    h(
      'header',
      h(
        'button.title',
        { title: app.state.types[id].name, onclick: () => app.showClass(id) },
        simpleName(app.state.types[id].name),
      ),
      classState(app, id),
      h('button.plain.aside', { title: t('showClass'), onclick: () => app.showClass(id) }, icon('open')),
    ),
    tableInUse(app, id),
    variables.length > 0 && [h('h4', t('classVariables')), variables],
    poolInUse(app, id),
  );
}

/** @param {App} app */
export function methodArea(app) {
  const receiver = app.state.threads[app.thread ?? 0]?.next?.call;
  const first = [receiver?.index !== undefined && receiver.receiver, app.focus?.method.type].filter(
    (id) => id && id in app.state.classes,
  );
  const ids = new Set([...first, ...Object.keys(app.state.classes)].map(Number));
  const heading = [h('h2', t('area.methods')), h('span.subtitle', t('shared'))];
  return panel(
    'area.methods',
    heading,
    [...ids].map((id) => classCard(app, id)),
  );
}
