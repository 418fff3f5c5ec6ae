// Source and bytecode, side by side.

/** @import { App } from 'siphon/model/app.js' */
/** @import { StackEntry } from 'siphon/model/lookup.js' */
/** @import { Instruction } from 'siphon/model/types.js' */
import { h } from 'siphon/dom.js';
import { instructionAt, variableIn } from 'siphon/model/lookup.js';
import { say, t } from 'siphon/text/index.js';
import { highlight } from 'siphon/views/overview/highlight.js';
import { code, note, panel } from 'siphon/views/parts/panel.js';
import { briefly } from 'siphon/views/parts/pool.js';

/** A file with more lines than this is shown a stretch at a time. */
const STRETCH = 400;

/**
 * @param {App} app
 * @param {string} place
 * @param {number} label
 */
function gutter(app, place, label) {
  const attributes = { title: t('help.breakpoint'), 'aria-pressed': String(app.breakpoints.has(place)), tabindex: -1 };
  return h('button.gutter', attributes, { onclick: () => app.toggleBreakpoint(place) }, label);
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
  const first = Math.max(0, Math.round(current / (STRETCH / 2)) - 1) * (STRETCH / 2);
  const rows = highlight(text, first, first + STRETCH).map((tokens, index) => {
    const line = first + index + 1;
    const attributes = line === current && { class: { current: true }, 'data-reveal': `${source}:${line}` };
    return h('.line', attributes, gutter(app, `${source}:${line}`, line), h('span.text', tokens));
  });
  return panel('source', heading, h('.listing', rows));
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
  return panel('bytecode', heading, method.code ? h('.listing', method.code.map(row)) : note(t('noBytecode')));
}
