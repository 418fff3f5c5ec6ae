// Compiled methods: what each inlined and assumed, how it has fared, and its machine code beside its bytecode.

/** @import { Child } from 'siphon/dom.js' */
/** @import { App } from 'siphon/model/app.js' */
/** @import { Instruction } from 'siphon/model/types.js' */
import { h } from 'siphon/dom.js';
import { bytes, count, hex, say, t } from 'siphon/text/index.js';
import { answered, paged, searchBox } from 'siphon/views/parts/list.js';
import { code, note, panel } from 'siphon/views/parts/panel.js';
import { briefly } from 'siphon/views/parts/pool.js';

/**
 * @typedef {object} Summary
 * @property {number} id
 * @property {string} title
 * @property {number | null} loop
 * @property {number} address
 * @property {number} size
 * @property {'current' | 'replaced' | 'discarded'} state
 *
 * @typedef {object} Details
 * @property {{ depth: number, bci: number, title: string }[]} inlined
 * @property {{ receiver: string, target: string, holds: boolean }[]} assumptions
 * @property {{ method: string, bci: number, reason: 'Unexpected' | 'Hoisted' | 'Unlinked' | 'Stress', count: number }[]} traps
 * @property {Instruction[]} bytecode
 * @property {{ address: number, text: string, bci: number | null, within: string | null, trap: boolean }[]} machine
 */

/** @param {Summary} summary */
const tags = ({ loop, state }) => [
  loop !== null && h('span.tag', t('loopAt', loop)),
  state !== 'current' && h(`span.tag.${state}`, t(`code.${state}`)),
];

/**
 * @param {'inlining' | 'assumptions' | 'deoptimisations'} name
 * @param {Child[]} items
 */
const facts = (name, items) => panel(name, h('h2', t(name)), items.length > 0 ? h('ul.facts', items) : note(t('none')));

/**
 * @param {App} app
 * @param {Summary & Details} compilation
 */
function compilationView(app, compilation) {
  const { id, title, address, size, inlined, assumptions, traps, bytecode, machine } = compilation;
  const picked = app.choices.get(`bci ${id}`);
  const pick = (/** @type {number | null} */ bci) => ({
    class: { current: bci === picked, tied: bci !== null },
    onclick: () => bci !== null && app.choose(`bci ${id}`, bci),
  });
  const tied = new Set(machine.map(({ bci }) => bci));
  const firstPicked = machine.find(({ bci }) => bci === picked);
  const bytecodeRows = bytecode.map(({ bci, op, operands, pool, constant = '' }) =>
    h(
      '.line',
      pick(tied.has(bci) ? bci : null),
      bci === picked && { 'data-reveal': `${id} ${bci}` },
      h('span.place', bci),
      h('span.op', `${op} `, h('span.operands', operands)),
      h('span.remark', pool && briefly(constant)),
    ),
  );
  const machineRows = machine.map((row) =>
    h(
      '.line',
      pick(row.bci),
      row === firstPicked && { 'data-reveal': `${id} ${row.bci}` },
      h('span.place', hex(row.address)),
      h('span.op', row.text),
      row.bci !== null &&
        h('span.remark', t(row.trap ? 'trapAt' : 'callAt', row.bci), row.within && ` · ${row.within}`),
    ),
  );
  return h(
    '.compilation',
    h(
      '.findings',
      facts(
        'inlining',
        inlined.map(({ depth, bci, title }) =>
          h('li', { style: `margin-left: ${depth}rem` }, code(title), h('span.type', ` pc ${bci}`)),
        ),
      ),
      facts(
        'assumptions',
        assumptions.map(({ receiver, target, holds }) =>
          h('li', say('assumes', code(receiver), code(target)), !holds && h('span.tag.discarded', t('broken'))),
        ),
      ),
      facts(
        'deoptimisations',
        traps.map((trap) =>
          h('li', say(`trap.${trap.reason}`, code(trap.method), trap.bci), h('span.type', ` ×${count(trap.count)}`)),
        ),
      ),
    ),
    h(
      '.listings',
      panel(
        'bytecode',
        [h('h2', t('bytecode')), h('span.subtitle', title), tags(compilation)],
        h('.listing', bytecodeRows),
      ),
      panel(
        'machine',
        [h('h2', t('machineCode')), h('span.subtitle', `${hex(address)} · ${bytes(size)}`)],
        h('.listing', machineRows),
      ),
    ),
  );
}

/** @param {App} app */
export function compiledView(app) {
  const { text, box } = searchBox(app, 'compilations');
  const newest = app.canAsk ? app.ask('compilations', { filter: '', from: 0 }).value?.rows[0]?.id : undefined;
  const id = app.choices.get('compilation') ?? newest;
  const row = (/** @type {Summary} */ summary) =>
    h(
      'button.row',
      {
        title: summary.title,
        'aria-current': summary.id === id && 'true',
        onclick: () => app.choose('compilation', summary.id),
      },
      h('span.name', summary.title),
      tags(summary),
    );
  const rows = paged(app, 'compilations', { filter: text }, (rows) => rows.map(row));
  return [
    panel(
      'compilations',
      [h('h2', t('tab.compiled')), box],
      note(say('neverCompiled', code('--follow=-Class.method'))),
      rows,
    ),
    id !== undefined && answered(app, 'compilation', { id }, (compilation) => compilationView(app, compilation)),
  ];
}
