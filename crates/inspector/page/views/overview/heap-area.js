// The objects that the frames and class variables lead to.

/** @import { App } from 'siphon/model/app.js' */
/** @import { Value } from 'siphon/model/types.js' */
import { h } from 'siphon/dom.js';
import { membersOf, objectId, simpleName, staticsOf } from 'siphon/model/lookup.js';
import { count, t } from 'siphon/text/index.js';
import { icon } from 'siphon/views/parts/icons.js';
import { collectButton, monitorLine, whereabouts } from 'siphon/views/parts/object.js';
import { fold, note, panel } from 'siphon/views/parts/panel.js';
import { objectName, slotRow } from 'siphon/views/parts/value.js';

const MOST_OBJECTS = 60;

/**
 * The application's objects and short arrays are open at first, and the library's are not.
 * @param {App} app
 * @param {number} id
 */
function isOpenAtFirst({ state }, id) {
  const { type, length } = state.objects[id];
  return state.types[type].name.endsWith(']')
    ? Number(length) <= 8
    : state.types[type].application && state.types[type].fields.length <= 12;
}

/** The objects to draw: each root's, youngest frame first, followed by what its open cards refer to. @param {App} app */
function drawn(app) {
  const { state, stack, focus } = app;
  const thread = state.threads[app.thread ?? 0];
  const frames = stack.filter(({ method, key }) => method.followed || key === focus?.key).map(({ frame }) => frame);
  const classes = Object.keys(state.classes)
    .map(Number)
    .filter((id) => state.types[id].application);
  /** @type {Set<number>} */
  const found = new Set();
  const visit = (/** @type {Value | undefined} */ value) => {
    const id = objectId(value);
    if (id === undefined || found.has(id) || !state.objects[id] || found.size === MOST_OBJECTS) return;
    found.add(id);
    if (app.choices.get(`object ${id}`) ?? isOpenAtFirst(app, id)) state.objects[id].values.forEach(visit);
  };
  // The program's arguments are rarely the point, so they wait their turn.
  const isArguments = (/** @type {Value} */ value) => state.objects[objectId(value) ?? 0]?.length === 0;
  const inFrames = frames.flatMap(({ locals, stack }) => [...[...stack].reverse(), ...locals]);
  [state.step.throw?.exception, thread?.monitor, ...inFrames.filter((value) => !isArguments(value))].forEach(visit);
  classes.forEach((id) => staticsOf(state, id).forEach(({ value }) => visit(value)));
  [...inFrames, ...(frames.some((frame) => frame.native) ? (thread.references ?? []) : [])].forEach(visit);
  if (found.size === MOST_OBJECTS) found.delete([...found][MOST_OBJECTS - 1]);
  visit(`L${app.object}`);
  return [...found];
}

/**
 * @param {App} app
 * @param {number} id
 */
function objectCard(app, id) {
  const { state, before } = app;
  const { type, values, length = values.length } = state.objects[id];
  const old = before.objects[id];
  const { isOpen, button } = fold(
    app,
    `object ${id}`,
    isOpenAtFirst(app, id),
    h('span.title', objectName(state, id)),
    h('span.id', `@${id}`),
  );
  if (!isOpen) button.add({ onclick: () => app.showObject(id) });
  const rows = membersOf(state, id).map((member, index) =>
    slotRow(app, { ...member, changed: old && old.values[index] !== member.value }),
  );
  return h(
    'article.card.object',
    { 'data-is': `object ${id}`, class: { focus: id === app.object } },
    id === app.object && { 'data-reveal': id },
    h(
      'header',
      { 'data-to': state.types[type].application && `class ${type}`, class: { changed: !old } },
      button,
      h('button.plain.aside', { title: t('showBytes'), onclick: () => app.showObject(id, 'heap') }, icon('open')),
    ),
    whereabouts(app, id),
    monitorLine(app, id),
    isOpen && [
      rows,
      length > values.length &&
        h('button.link.more', { onclick: () => app.showObject(id, 'heap') }, t('more', count(length - values.length))),
    ],
  );
}

/** @param {App} app */
export function heapArea(app) {
  const cards = drawn(app).map((id) => objectCard(app, id));
  const ghost = (/** @type {{ id: number, type: number }} */ { id, type }) =>
    h(
      'article.card.ghost',
      h(
        'header',
        h('span.title', simpleName(app.state.types[type].name)),
        h('span.id', `@${id}`),
        h('span.aside', t('freed')),
      ),
    );
  const heading = [
    h('h2', t('area.heap')),
    h('span.subtitle', t('shared')),
    h('span.aside', collectButton(app, 'collect')),
  ];
  return panel(
    'area.heap',
    heading,
    (app.state.step.freed ?? []).map(ghost),
    cards.length > 0 ? cards : note(t('noObjects')),
  );
}
