// Use against limit for every area, and the heap's occupancy over time.

/** @import { App } from 'siphon/model/app.js' */
/** @import { Area, Sample } from 'siphon/model/types.js' */
import { h, svg } from 'siphon/dom.js';
import { bytes, count, t } from 'siphon/text/index.js';
import { collectButton } from 'siphon/views/parts/object.js';
import { bar, note, panel, usage } from 'siphon/views/parts/panel.js';

/** From the bottom of the chart up, each with its place in a sample. */
const GENERATIONS = /** @type {const} */ ([
  ['old', 3],
  ['survivor', 2],
  ['eden', 1],
]);
const [FEWEST_COLUMNS, MOST_COLUMNS] = [16, 600];

/**
 * @param {string} kind
 * @param {string} name
 * @param {Area} area
 * @param {Area | undefined} old
 */
function meter(kind, name, area, old) {
  return h(
    `.meter.${kind}`,
    h('span', name),
    h('span.number', { class: { changed: old && old.used !== area.used } }, usage(area)),
    bar(area),
  );
}

/**
 * One column for each sample. They are not spaced by the clock, which runs on while the program is paused.
 * @param {App} app
 */
function chart(app) {
  const all = app.history.samples;
  const stride = Math.ceil(all.length / MOST_COLUMNS);
  const samples = all.filter((_, index) => index % stride === 0);
  const total = (/** @type {Sample} */ [, eden, survivor, old]) => eden + survivor + old;
  const top = 2 ** Math.ceil(Math.log2(Math.max(1, ...samples.map(({ sample }) => total(sample)))));
  const columns = Math.max(samples.length, FEWEST_COLUMNS);
  const width = samples.length > 100 ? 1 : 0.86;
  const floor = samples.map(() => 0);
  const layers = GENERATIONS.map(([name, place]) => {
    const shapes = samples.map(
      ({ sample }, x) => `M${x} ${1 - (floor[x] += sample[place]) / top}h${width}v${sample[place] / top}h-${width}z`,
    );
    return svg(`path.${name}`, { d: shapes.join('') });
  });
  const now = samples.findLastIndex(({ step }) => step <= app.index) + 1;
  const future = svg('rect.future', { x: now, width: samples.length - now, height: 1 });
  const every = Math.ceil(columns / FEWEST_COLUMNS);
  const ticks = samples.map(
    ({ step }, x) =>
      x % every === 0 && h('span', { style: `left: ${(100 * (x + width / 2)) / columns}%` }, count(step + 1)),
  );
  return h(
    '.chart',
    h(
      '.scale',
      [1, 0.75, 0.5, 0.25, 0].map((part) => h('span', bytes(top * part))),
    ),
    svg(
      'svg',
      { viewBox: `0 0 ${columns} 1`, preserveAspectRatio: 'none', role: 'img', 'aria-label': t('occupancy') },
      layers,
      future,
    ),
    h('span', t('stepAxis')),
    h('.ticks', ticks),
  );
}

/** @param {App} app */
export function memoryView(app) {
  const { memory, threads } = app.state;
  const old = app.before.memory;
  const areas = /** @type {const} */ (['heap', 'metaspace', 'direct', 'code']).map((name) => {
    const area = memory[name];
    return area && meter(name, t(`memory.${name}`), area, old[name]);
  });
  const stacks = Object.entries(threads).map(
    ([id, { name, stack }]) => stack && meter('stack', t('stackOf', name), stack, app.before.threads[id]?.stack),
  );
  const generations = [...GENERATIONS]
    .reverse()
    .map(([name]) => meter(name, t(`space.${name}`), memory[name], old[name]));
  const buttons = h('span.aside', collectButton(app, 'collectYoung'), collectButton(app, 'collectFull'));
  const legend = h(
    '.whereabouts.aside',
    [...GENERATIONS].reverse().map(([name]) => h(`span.space.${name}`, t(`space.${name}`))),
  );
  return [
    panel('limits', h('h2', t('useAndLimit')), areas, stacks),
    panel(
      'generations',
      [h('h2', t('generations')), buttons],
      generations,
      note(t('generationsNote')),
      note(t('collections', count(memory.youngCollections), count(memory.fullCollections))),
    ),
    panel('occupancy', [h('h2', t('occupancy')), legend], chart(app)),
  ];
}
