// Values, and the rows that hold them.

/** @import { Child } from 'siphon/dom.js' */
/** @import { App } from 'siphon/model/app.js' */
/** @import { State, Value } from 'siphon/model/types.js' */
import { h } from 'siphon/dom.js';
import { objectId, simpleName } from 'siphon/model/lookup.js';

/** @type {Record<string, string>} */
export const TYPE_NAMES = {
  ...{ Z: 'boolean', B: 'byte', C: 'char', S: 'short', I: 'int', J: 'long', F: 'float', D: 'double' },
  ...{ L: 'reference', N: 'reference', R: 'returnAddress' },
};

/**
 * What to call an object: a string by its text, an array with its length, a `Class` by what it stands for.
 * @param {State} state
 * @param {number} id
 */
export function objectName(state, id) {
  const object = state.objects[id];
  if (!object) return '';
  if (object.text !== undefined) return JSON.stringify(object.text);
  if (object.mirrors !== undefined) return `${simpleName(state.types[object.mirrors].name)}.class`;
  return simpleName(state.types[object.type].name).replace('[]', `[${object.length}]`);
}

/**
 * @param {Value} value Not a reference to an object.
 * @param {string} type The declared type, which tells a frame's booleans and characters from its ints.
 */
function spell(value, type) {
  const [letter, digits] = [value[0], value.slice(1)];
  if (letter === 'Z' || (letter === 'I' && type === 'boolean')) return String(digits !== '0');
  if (letter === 'C' || (letter === 'I' && type === 'char')) {
    return `'${JSON.stringify(String.fromCharCode(Number(digits))).slice(1, -1)}'`;
  }
  return { N: 'null', '-': '–', R: `→ ${digits}` }[letter] ?? digits;
}

/**
 * @param {App} app
 * @param {Value} value
 * @param {{ type?: string, label?: string }} [hints]
 */
export function valueView(app, value, { type = '', label } = {}) {
  const id = objectId(value);
  if (id === undefined)
    return h('span.value', { class: { absent: value === 'N' || value === '-' } }, spell(value, type));
  const name = objectName(app.state, id) || label;
  const attributes = { 'data-object': id, title: name, onclick: () => app.showObject(id) };
  return h('button.value.reference', attributes, name && h('span.what', name), h('span.id', `@${id}`));
}

/**
 * A slot, field or element. If it refers to an object, an arrow starts from it.
 * @param {App} app
 * @param {{ index?: Child, name?: Child, type?: string, value: Value, changed?: boolean, shown?: Child }} row
 */
export function slotRow(app, { index, name, type = '', value, changed, shown }) {
  const id = objectId(value);
  return h(
    '.slot',
    { class: { changed }, 'data-to': id !== undefined && `object ${id}` },
    index !== undefined && h('span.index', index),
    h('span.name', name),
    h('span.type', type),
    shown ?? valueView(app, value, { type }),
  );
}
