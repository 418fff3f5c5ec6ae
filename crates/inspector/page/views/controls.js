// The stepping buttons and the timeline.

/** @import { App } from 'siphon/model/app.js' */
import { h } from 'siphon/dom.js';
import { count, t } from 'siphon/text/index.js';
import { COMMANDS, tooltip } from 'siphon/views/commands.js';
import { icon } from 'siphon/views/parts/icons.js';

/** @param {App} app */
export function controls(app) {
  const steps = app.history.length;
  const cannotAdvance = app.isAtEnd && !app.isLive;
  const button = (
    /** @type {'back' | 'instruction' | 'into' | 'over' | 'out' | 'run' | 'pause'} */ name,
    disabled = cannotAdvance,
  ) =>
    h(
      `button.do-${name}`,
      { disabled, title: tooltip(name), onclick: () => COMMANDS[name].run(app) },
      icon(name),
      t(`do.${name}`),
    );
  const status = app.isCutShort ? 'cutShort' : app.status === 'paused' && !app.isAtEnd ? 'past' : app.status;
  const oninput = (/** @type {any} */ event) => app.seek(Number(event.target.value));
  const stopOnThrow = { role: 'switch', 'aria-checked': String(app.stopOnThrow), title: tooltip('throw') };
  const breakpoints = h(
    'button.breakpoints',
    { popovertarget: 'breakpoints' },
    t('breakpoints'),
    app.breakpoints.size > 0 && h('span.tag', app.breakpoints.size),
  );
  return h(
    'footer.controls',
    h('.group', button('back', app.index === 0), button('instruction')),
    h('.group', button('into'), button('over'), button('out')),
    h('.group', button(app.status === 'running' ? 'pause' : 'run'), breakpoints),
    h('button.switch', stopOnThrow, { onclick: () => app.toggleStopOnThrow() }, t('stopOnThrow')),
    h('input', {
      type: 'range',
      'aria-label': t('timeline'),
      min: 0,
      max: Math.max(steps - 1, 0),
      value: app.index,
      oninput,
    }),
    h('span.position', steps > 0 && t('stepOf', count(app.index + 1), count(steps))),
    h(`span.status.${status}`, { role: 'status' }, t(`status.${status}`)),
  );
}
