// What both the picture and the heap view say about an object.

/** @import { App } from 'siphon/model/app.js' */
import { h } from 'siphon/dom.js';
import { monitorOf } from 'siphon/model/lookup.js';
import { bytes, hex, t } from 'siphon/text/index.js';
import { icon } from 'siphon/views/parts/icons.js';

/**
 * Its address, size, generation and age.
 * @param {App} app
 * @param {number} id
 */
export function whereabouts(app, id) {
  const { address, size, space, age } = app.state.objects[id];
  const old = app.before.objects[id] ?? { address, space, age };
  const hasMoved = old.address !== address;
  return h(
    '.whereabouts',
    h('span.address', { class: { changed: hasMoved }, title: hasMoved && t('moved', hex(old.address)) }, hex(address)),
    h('span', bytes(size)),
    h(`span.space.${space}`, { class: { changed: old.space !== space } }, t(`space.${space}`)),
    h('span.age', { class: { changed: old.age !== age } }, t('age', age)),
  );
}

/**
 * Its monitor's owner and waiters, if it has any.
 * @param {App} app
 * @param {number} id
 */
export function monitorLine(app, id) {
  const { owner, waiters } = monitorOf(app.state, id);
  const parts = [
    ...(owner ? [t('lockedBy', owner.name)] : app.state.objects[id].locked ? [t('locked')] : []),
    ...waiters.map((thread) => t('wantedBy', thread.name, t(`thread.${thread.state}`))),
  ];
  return parts.length > 0 && h('.monitor', icon('lock'), parts.join(' · '));
}

/**
 * @param {App} app
 * @param {'collect' | 'collectYoung' | 'collectFull'} label
 */
export function collectButton(app, label) {
  const onclick = () => app.command('collect', { full: label === 'collectFull' });
  return app.isLive && h('button.small', { disabled: !app.canAsk, onclick }, t(label));
}
