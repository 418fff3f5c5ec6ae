// A frame (JVMS 2.6), drawn as it lies on a stack that grows upwards: operands above locals.

/** @import { App } from 'siphon/model/app.js' */
/** @import { StackEntry } from 'siphon/model/lookup.js' */
/** @import { Frame, Throw } from 'siphon/model/types.js' */
import { h } from 'siphon/dom.js';
import { instructionAt, isWide, simpleName, variableIn } from 'siphon/model/lookup.js';
import { t } from 'siphon/text/index.js';
import { slotRow, TYPE_NAMES } from 'siphon/views/parts/value.js';

/** How many free operand slots to draw at most. */
const FREE_SLOTS = 3;

/** @param {number} index */
const secondHalf = (index) => h('.slot.half', h('span.index', index), h('span.type', t('secondSlot')));

/**
 * @param {App} app
 * @param {StackEntry} entry
 * @param {Frame | undefined} old
 * @param {boolean} isYoungest
 */
function operandStack(app, { frame: { stack }, method }, old, isYoungest) {
  const free = isYoungest ? Math.min((method.maxStack ?? 0) - stack.length, FREE_SLOTS) : 0;
  const rows = stack.map((value, index) => {
    if (isWide(stack[index - 1])) return secondHalf(index);
    const isTop = index === stack.length - (isWide(value) ? 2 : 1);
    const changed = old && old.stack[index] !== value;
    return slotRow(app, {
      index,
      name: isTop && h('span.marker', t('top')),
      type: TYPE_NAMES[value[0]],
      value,
      changed,
    });
  });
  const spare = Array.from({ length: Math.max(free, 0) }, (_, above) =>
    h('.slot.free', h('span.index', stack.length + above)),
  );
  return [h('h4', t('operandStack'), stack.length === 0 && h('span.aside', t('empty'))), h('.operands', rows, spare)];
}

/**
 * @param {App} app
 * @param {StackEntry} entry
 * @param {Frame | undefined} old
 */
function locals(app, { frame, method }, old) {
  const rows = frame.locals.map((value, index) => {
    if (isWide(frame.locals[index - 1])) return secondHalf(index);
    const variable = variableIn(method, frame, index);
    const shown = value === '-' && frame.kind === 'compiled' ? h('span.value.absent', t('optimisedOut')) : undefined;
    const changed = old && old.locals[index] !== value && value !== '-';
    return slotRow(app, {
      index,
      name: variable?.name,
      type: variable?.type || TYPE_NAMES[value[0]],
      value,
      changed,
      shown,
    });
  });
  return rows.length > 0 && [h('h4', t('locals')), h('.locals', rows)];
}

/**
 * @param {StackEntry} entry
 * @param {Throw['rows']} [outcomes] What a search made of each row.
 */
export function exceptionTable({ frame, method }, outcomes) {
  const rows = (method.handlers ?? []).map(({ start, end, handler, catches }, index) =>
    h(
      '.slot.handler',
      { class: { dim: frame.bci < start || frame.bci >= end } },
      h('span.range', `[${start}, ${end})`),
      h('span.name', catches ? simpleName(catches) : t('anything')),
      h('span.range', `→ ${handler}`),
      outcomes && h(`span.tag.${outcomes[index]}`, t(`row.${outcomes[index]}`)),
    ),
  );
  return rows.length > 0 && h('.handlers', h('h4', t('exceptionTable')), rows);
}

/**
 * @param {App} app
 * @param {StackEntry} entry
 * @param {boolean} isInnermost Whether it is the thread's youngest native frame.
 */
function nativePart(app, { frame }, isInnermost) {
  const references = [...new Set(app.state.threads[app.thread ?? 0].references)];
  const symbol =
    frame.native && h('.slot.symbol', h('span.name', frame.native.symbol), h('span.type', frame.native.library));
  return [
    h('h4', t('nativeStack')),
    symbol || h('.slot', h('span.type', t('insideVm'))),
    isInnermost &&
      frame.native &&
      references.length > 0 && [
        h('h4', t('jniReferences')),
        h(
          '.references',
          references.map((value, index) => slotRow(app, { index, value })),
        ),
      ],
  ];
}

/**
 * The link to the constant pool, and where the caller goes on.
 * @param {App} app
 * @param {StackEntry} entry
 * @param {StackEntry | undefined} caller
 * @param {boolean} isFocus
 */
function links(app, { frame, method, index }, caller, isFocus) {
  // This arrow has to cross the heap, so it is there only while the link is about to be followed.
  const usesPool = isFocus && instructionAt(method, frame.bci)?.pool !== undefined;
  const resumesAt = caller?.method.code?.find(({ bci }) => bci > caller.frame.bci)?.bci;
  const name = caller?.method.title.replace(/^[^(]*\.|\(.*/g, '');
  const address = caller
    ? `${name}${resumesAt === undefined ? '' : `, pc ${resumesAt}`}`
    : index === 0
      ? t('theVm')
      : '…';
  const pool = h(
    'button.link',
    { onclick: () => app.showClass(method.type) },
    simpleName(app.state.types[method.type].name),
  );
  return h(
    '.links',
    h('span.returns', t('returnsTo'), ' ', h('b', address)),
    h('span', { 'data-to': usesPool && `class ${method.type}` }, t('constantPool'), ' ', pool),
  );
}

/**
 * @param {App} app
 * @param {StackEntry[]} stack
 * @param {StackEntry} entry
 * @param {boolean} isOpen
 */
export function frameCard(app, stack, entry, isOpen) {
  const { key, index, frame, method } = entry;
  const earlier = app.before.frames[key];
  const old = earlier?.method === frame.method ? earlier : undefined;
  const caller = stack.find((other) => other.index === index - 1);
  const isFocus = app.focus?.key === key;
  const kind = frame.kind === 'compiled' && caller?.frame.address === frame.address ? 'inlined' : frame.kind;
  const isYoungest = index === app.state.threads[app.thread ?? 0].depth - 1;
  return h(
    `article.card.frame.${frame.kind}`,
    { class: { focus: isFocus, library: !method.followed } },
    isFocus && { 'data-reveal': key },
    h(
      'header',
      { class: { changed: !old && index >= (app.before.threads[app.thread ?? 0]?.depth ?? 0) } },
      h('button.title', { title: method.signature, onclick: () => app.set({ frame: index }) }, method.title),
      kind !== 'interpreted' && h(`span.tag.${kind}`, t(`frame.${kind}`)),
      kind !== 'native' && h('span.aside', `pc ${frame.bci}`),
    ),
    isOpen && [
      kind === 'native'
        ? nativePart(app, entry, stack.find((other) => other.frame.native) === entry)
        : operandStack(app, entry, old, isYoungest),
      locals(app, entry, old),
      exceptionTable(entry),
      links(app, entry, caller, isFocus),
    ],
  );
}
