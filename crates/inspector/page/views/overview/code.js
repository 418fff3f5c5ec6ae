// Source and bytecode, side by side.

/** @import { Child } from 'siphon/dom.js' */
/** @import { App } from 'siphon/model/app.js' */
/** @import { StackEntry } from 'siphon/model/lookup.js' */
/** @import { Instruction } from 'siphon/model/types.js' */
import { h } from 'siphon/dom.js';
import { instructionAt, variableIn } from 'siphon/model/lookup.js';
import { say, t } from 'siphon/text/index.js';
import { gutter } from 'siphon/views/breakpoints.js';
import { highlight } from 'siphon/views/overview/highlight.js';
import { code, note, panel } from 'siphon/views/parts/panel.js';
import { briefly } from 'siphon/views/parts/pool.js';

/** A longer listing is shown this many lines at a time. */
const STRETCH = 200;

/**
 * The stretch of a listing around the current line, or wherever the user has moved it since that line became current.
 * @param {App} app
 * @param {string} name Tells one listing from another.
 * @param {{ length: number, current: number }} listing
 * @param {(from: number, to: number) => Child} rows
 */
function stretch(app, name, { length, current }, rows) {
  const [key, half] = [`stretch ${name} ${current}`, STRETCH / 2];
  const from = app.choices.get(key) ?? (length <= STRETCH ? 0 : Math.max(0, Math.round(current / half) - 1) * half);
  const move = (/** @type {'previous' | 'next'} */ label, /** @type {number} */ to) =>
    h('.pager', h('button.small', { onclick: () => app.choose(key, to) }, t(label)));
  const hasMoved = app.choices.has(key);
  return [
    from > 0 && move('previous', from - half),
    h(
      '.listing',
      rows(from, from + half),
      hasMoved && h('.moved', { 'data-reveal': `${key} ${from}` }),
      rows(from + half, from + STRETCH),
    ),
    from + STRETCH < length && move('next', from + half),
  ];
}

/**
 * @param {App} app
 * @param {StackEntry} entry
 */
export function sourcePanel(app, { frame, method }) {
  const { source = '' } = method;
  const heading = [h('h2', t('source')), h('span.subtitle', source)];
  const text = app.state.sources[source];
  const current = instructionAt(method, frame.bci)?.line;
  if (text === undefined || current === undefined) {
    const unfollowed = say('notFollowed', code(`--follow=+${app.state.types[method.type].name}`));
    const missing = source && current ? say('noSource', code(source), code('--sources=PATH')) : t('noDebugInfo');
    return panel('source', heading, note(!method.code ? t('noBytecode') : method.followed ? missing : unfollowed));
  }
  const lines = highlight(text);
  const row = (/** @type {Child} */ tokens, /** @type {number} */ line) => {
    const attributes = line === current && { class: { current: true }, 'data-reveal': `${source}:${line}` };
    return h('.line', attributes, gutter(app, `${source}:${line}`, line), h('span.text', tokens));
  };
  const rows = stretch(app, source, { length: lines.length, current }, (from, to) =>
    lines.slice(from, to).map((tokens, index) => row(tokens, from + index + 1)),
  );
  return panel('source', heading, rows);
}

/**
 * @param {App} app
 * @param {StackEntry} entry
 */
export function bytecodePanel(app, { frame, method }) {
  const line = instructionAt(method, frame.bci)?.line;
  const row = (/** @type {Instruction} */ instruction) => {
    const { bci, op, operands, constant, pool, slot, form } = instruction;
    const isCurrent = bci === frame.bci;
    const variable = slot !== undefined && variableIn(method, { ...frame, bci, locals: [] }, slot, form === 'store');
    return h(
      '.line',
      { class: { current: isCurrent, related: line !== undefined && instruction.line === line } },
      isCurrent && { 'data-reveal': `${method.signature}@${bci}` },
      gutter(app, `${method.signature}@${bci}`, bci),
      h('span.op', `${op} `, h('span.operands', operands)),
      h('span.remark', { title: constant }, pool ? briefly(constant ?? '') : variable && variable.name),
    );
  };
  const heading = [h('h2', t('bytecode')), h('span.subtitle', method.title)];
  const instructions = method.code;
  if (!instructions) return panel('bytecode', heading, note(t('noBytecode')));
  const listing = { length: instructions.length, current: instructions.findIndex(({ bci }) => bci === frame.bci) };
  return panel(
    'bytecode',
    heading,
    stretch(app, method.signature, listing, (from, to) => instructions.slice(from, to).map(row)),
  );
}
