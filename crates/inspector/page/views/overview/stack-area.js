// What each thread has to itself: its PC register and its stacks.

/** @import { App } from 'siphon/model/app.js' */
/** @import { StackEntry } from 'siphon/model/lookup.js' */
/** @import { Thread } from 'siphon/model/types.js' */
import { h } from 'siphon/dom.js';
import { count, t } from 'siphon/text/index.js';
import { frameCard } from 'siphon/views/overview/frame.js';
import { fold, note, panel, usage } from 'siphon/views/parts/panel.js';
import { valueView } from 'siphon/views/parts/value.js';

/** How many of the youngest frames are open without being asked. */
const OPEN_FRAMES = 3;
/** How many frames the state holds of a thread. */
const WINDOW = 40;

/** @param {App} app */
function threadPicker(app) {
  const threads = Object.entries(app.state.threads).map(([id, thread]) => ({ id: Number(id), ...thread }));
  const shown = threads.filter(({ id, followed }, index) => (followed && index < 16) || id === app.thread);
  const chip = (/** @type {typeof threads[number]} */ { id, name, state }) =>
    h(
      `button.thread.${state}`,
      { 'aria-pressed': String(id === app.thread), title: t(`thread.${state}`), onclick: () => app.showThread(id) },
      name || `@${id}`,
    );
  const onchange = (/** @type {any} */ { target }) => {
    app.showThread(Number(target.value));
    target.value = '';
    target.blur();
  };
  const others = threads.filter((thread) => !shown.includes(thread));
  const options = others.map(({ id, name, state }) => h('option', { value: id }, `${name} · ${t(`thread.${state}`)}`));
  const menu = h(
    'select',
    { 'aria-label': t('otherThreads'), onchange },
    h('option', { value: '' }, t('otherThreads')),
    options,
  );
  return h('.threads', shown.map(chip), options.length > 0 && menu);
}

/**
 * @param {App} app
 * @param {Thread} thread
 */
function registers(app, thread) {
  const youngest = app.stack.at(0)?.frame;
  const pc = !youngest || youngest.kind === 'native' ? t('undefined') : youngest.bci;
  const facts = [
    thread.state !== 'runnable' && t(`thread.${thread.state}`),
    thread.carrier && t('carriedBy', thread.carrier),
    t('depth', count(thread.depth)),
    thread.stack && usage(thread.stack),
  ];
  const locks = [...new Set(thread.locks)].filter((lock) => lock !== thread.monitor);
  return [
    h('.registers', h('span.pc', t('pcRegister'), h('b', pc)), h('span.aside', facts.filter(Boolean).join(' · '))),
    locks.length > 0 &&
      h(
        '.monitor',
        t('holds'),
        locks.map((lock) => valueView(app, lock)),
      ),
    thread.monitor && h('.monitor', t('awaits'), valueView(app, thread.monitor)),
  ];
}

/**
 * Runs of adjacent frames that are all followed, or all not.
 * @param {StackEntry[]} stack
 */
function runsOf(stack) {
  /** @type {StackEntry[][]} */
  const runs = [];
  for (const entry of stack) {
    const last = runs.at(-1)?.at(-1);
    const continues = last?.method.followed === entry.method.followed && last.index === entry.index + 1;
    if (continues) runs.at(-1)?.push(entry);
    else runs.push([entry]);
  }
  return runs;
}

/**
 * @param {App} app
 * @param {Thread} thread
 */
function frames(app, { depth, skipped = 0 }) {
  const { stack, focus } = app;
  if (stack.length === 0) return note(t(depth > 0 ? 'notCaptured' : 'empty'));
  const open = stack.filter(({ method }) => method.followed).slice(0, OPEN_FRAMES);
  const card = (/** @type {StackEntry} */ entry) =>
    frameCard(app, stack, entry, open.includes(entry) || entry.key === focus?.key);
  const jump = (/** @type {string} */ label, /** @type {number} */ to) =>
    h(
      'button.small',
      {
        disabled: !app.canAsk,
        onclick: () => app.watch('watchFrames', { thread: app.thread, skipped: Math.max(to, 0) }),
      },
      label,
    );
  const runs = runsOf(stack).map((run, position) => {
    const gap =
      position === 1 && skipped > 1 && h('.pager', jump(t('youngerFrames', count(skipped - 1)), skipped - WINDOW));
    if (run[0].method.followed) return [gap, run.map(card)];
    const isTelling = position === 0 || run.some(({ method }) => app.state.types[method.type].application);
    const { isOpen, button } = fold(app, `frames ${run.at(-1)?.key}`, isTelling, t('unfollowedFrames', run.length));
    return [gap, button, isOpen && run.map(card)];
  });
  const older = stack[stack.length - 1].index;
  return [
    runs,
    older > 0 && h('.pager', jump(t('olderFrames', count(older)), skipped + WINDOW), jump(t('oldest'), depth - WINDOW)),
  ];
}

/** @param {App} app */
export function stackArea(app) {
  const thread = app.state.threads[app.thread ?? 0];
  const heading = [
    h('h2', t('area.stack')),
    h('span.subtitle', t('perThread')),
    threadPicker(app),
    thread && h('.below', registers(app, thread)),
  ];
  return panel('area.stack', heading, thread && frames(app, thread));
}
