// Constant pool entries, symbolic or resolved.

/** @import { App } from 'siphon/model/app.js' */
/** @import { PoolEntry } from 'siphon/model/types.js' */
import { h } from 'siphon/dom.js';
import { simpleName } from 'siphon/model/lookup.js';
import { t } from 'siphon/text/index.js';

/** @type {Record<string, string>} */
const PRIMITIVES = { Z: 'boolean', B: 'byte', C: 'char', S: 'short', I: 'int', J: 'long', F: 'float', D: 'double' };

/**
 * The types in a descriptor, as source code spells them.
 * @param {string} descriptor
 */
export function typesIn(descriptor) {
  const types = [...descriptor.matchAll(/(\[*)(?:L([^;]*);|([ZBCSIJFD]))/g)];
  return types.map(
    ([, brackets, name, letter]) => (name ? simpleName(name) : PRIMITIVES[letter]) + '[]'.repeat(brackets.length),
  );
}

/**
 * A constant without its packages: `java/io/PrintStream.println:(I)V` becomes `PrintStream.println(int)`.
 * @param {string} text
 * @returns {string}
 */
export function briefly(text) {
  if (/^["\d-]/.test(text)) return text;
  const [, owner, name, parameters] = /^(?:([^.:]*)\.)?([^:]*):(?:\((.*)\))?/.exec(text) ?? [];
  if (name === undefined)
    return text.startsWith('[') ? typesIn(text)[0] : text.startsWith('(') ? text : simpleName(text);
  return `${owner ? `${briefly(owner)}.` : ''}${name}${parameters === undefined ? '' : `(${typesIn(parameters).join(', ')})`}`;
}

/** A number is a constant as it stands, and each `invokedynamic` is linked by itself. @param {PoolEntry} entry */
export const isSymbolic = (entry) => !['Integer', 'Long', 'Float', 'Double', 'InvokeDynamic'].includes(entry.kind);

/**
 * @param {App} app
 * @param {number} id The class.
 * @param {PoolEntry} entry
 * @param {{ isNext?: boolean, inFull?: boolean }} options
 */
export function poolRow(app, id, entry, { isNext, inFull }) {
  const to = app.state.classes[id].resolved[entry.index];
  const changed = to && app.before.classes[id] && !app.before.classes[id].resolved[entry.index];
  const outcome = to ? `→ ${t(`to.${to.kind}`, to.to.replace(/^L(?=\d)/, '@'))}` : t('symbolic');
  return h(
    '.slot.entry',
    { class: { changed, next: isNext }, title: `${entry.kind} ${entry.text}` },
    isNext && { 'data-reveal': `${id} ${entry.index}` },
    h('span.index', `#${entry.index}`),
    inFull && h('span.kind', entry.kind),
    h('span.name', inFull ? entry.text : briefly(entry.text)),
    isSymbolic(entry) && h('span.tag', { class: { resolved: to, symbolic: !to } }, outcome),
  );
}
