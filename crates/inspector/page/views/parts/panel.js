// The furniture that the views share.

/** @import { Child } from 'siphon/dom.js' */
/** @import { App } from 'siphon/model/app.js' */
/** @import { Area } from 'siphon/model/types.js' */
import { h } from 'siphon/dom.js';
import { bytes, t } from 'siphon/text/index.js';
import { icon } from 'siphon/views/parts/icons.js';

/**
 * A titled box whose body scrolls.
 * @param {string} classes
 * @param {Child} heading
 * @param {Child[]} body
 */
export const panel = (classes, heading, ...body) =>
  h(`section.panel.${classes}`, h('header', heading), h('.scroll', body));

/**
 * @param {string} title
 * @param {Child[]} body
 */
export const section = (title, ...body) => h('section.part', h('h3', title), body);

/** @param {Child[]} text */
export const note = (...text) => h('p.note', text);

/** @param {Child[]} text */
export const code = (...text) => h('code', text);

/**
 * Whether something that folds is open, and a button that changes that.
 * @param {App} app
 * @param {string} name
 * @param {boolean} byDefault
 * @param {Child[]} label
 */
export function fold(app, name, byDefault, ...label) {
  const isOpen = Boolean(app.choices.get(name) ?? byDefault);
  const attributes = { 'aria-expanded': String(isOpen), onclick: () => app.choose(name, !isOpen) };
  return { isOpen, button: h('button.folder', attributes, icon('fold'), label) };
}

/** @param {Area} area */
export const usage = ({ used, limit }) => (used === limit ? bytes(used) : t('usedOf', bytes(used), bytes(limit)));

/** @param {Area} area */
export const bar = ({ used, limit }) =>
  h('.bar', h('i', { style: `width: ${limit ? (100 * used) / limit : 0}%`, class: { some: used > 0 } }));

/**
 * A class's simple name and then its package, which is what a narrow list cuts off.
 * @param {string} name With dots or slashes.
 */
export function className(name) {
  const start = name.replace(/\/0x\w+/, '').search(/[^./]*$/);
  return h('span.name', name.slice(start), start > 0 && h('span.type', ` ${name.slice(0, start - 1)}`));
}
