// Arrows from each element with `data-to` to the card whose `data-is` is the same. They run beneath the cards.

import { create, svg } from 'siphon/dom.js';

/** What the pointer is over, as a `data-is` value. @type {string | undefined} */
let pointedAt;

/**
 * The height at which an arrow meets an element, held within what its pane shows, and whether it is in view.
 * @param {Element} element
 */
function level(element) {
  const { top, height } = element.getBoundingClientRect();
  const pane = /** @type {Element} */ (element.closest('.scroll')).getBoundingClientRect();
  const y = Math.max(pane.top, Math.min(top + height / 2, pane.bottom));
  return { y, isInView: y === top + height / 2 };
}

/**
 * @param {Element} source
 * @param {Element} card
 */
function arrow(source, card) {
  const home = source.closest('.card');
  const [start, end] = [level(source), level(card.firstElementChild ?? card)];
  if (!home || !start.isInView) return undefined;
  const [from, to] = [home.getBoundingClientRect(), card.getBoundingClientRect()];
  const isWithinArea = from.left < to.right && to.left < from.right;
  // Which way the arrow leaves its card, and which way it is going when it arrives.
  const leaves = isWithinArea || from.left > to.left ? -1 : 1;
  const arrives = isWithinArea ? 1 : leaves;
  const x1 = (leaves > 0 ? from.right : from.left) + 2 * leaves;
  const x2 = (arrives > 0 ? to.left : to.right) - 7 * arrives;
  const pull = isWithinArea ? Math.min(16 + Math.abs(end.y - start.y) / 10, 40) : Math.min(Math.abs(x2 - x1) / 2, 60);
  const name = String(card.getAttribute('data-is'));
  return svg(
    `g.${name.split(' ')[0]}`,
    {
      class: {
        pointed: name === pointedAt,
        far: !end.isInView || Math.abs(x2 - x1) > to.width,
        changed: source.matches('.slot.changed'),
      },
    },
    svg('path.shaft', {
      d: `M${x1} ${start.y}C${x1 + pull * leaves} ${start.y} ${x2 - pull * arrives} ${end.y} ${x2} ${end.y}`,
    }),
    svg('circle', { cx: x1, cy: start.y, r: 3.5 }),
    end.isInView && svg('path', { d: `M${x2 - arrives} ${end.y - 4.5}v9l${8 * arrives} -4.5z` }),
  );
}

export function drawArrows() {
  const layer = document.querySelector('.arrows');
  if (!layer) return;
  const cards = new Map(
    [...document.querySelectorAll('[data-is]')].map((card) => [card.getAttribute('data-is'), card]),
  );
  const arrows = [...document.querySelectorAll('.areas [data-to]')].map((source) => {
    const card = cards.get(source.getAttribute('data-to'));
    return card && arrow(source, card);
  });
  const { left, top } = layer.getBoundingClientRect();
  layer.replaceChildren(create(svg('g', { transform: `translate(${-left} ${-top})` }, arrows)));
}

/** Makes the arrows to whatever is under the pointer stand out. */
export function listenToPointer() {
  addEventListener('pointerover', ({ target }) => {
    const element = target instanceof Element ? target.closest('[data-object], [data-is]') : null;
    const name = element
      ? (element.getAttribute('data-is') ?? `object ${element.getAttribute('data-object')}`)
      : undefined;
    if (name === pointedAt) return;
    pointedAt = name;
    drawArrows();
  });
}
