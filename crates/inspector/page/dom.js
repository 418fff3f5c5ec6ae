// Building elements, and bringing the page into line with them. Text is only ever text: nothing here parses markup.

/** @typedef {Node | string | number | false | null | undefined} Leaf */
/** @typedef {Leaf | Leaf[] | (Leaf | Leaf[] | (Leaf | Leaf[])[])[]} Child */
/** @typedef {Record<string, any>} Attributes */

const HANDLERS = /** @type {const} */ (['onclick', 'oninput', 'onchange']);

/**
 * @template {Element} E
 * @param {E} element
 * @param {string[]} classes
 * @param {(Attributes | Child)[]} contents
 */
function fill(element, classes, contents) {
  for (const item of /** @type {any[]} */ (contents).flat(Infinity)) {
    if (item instanceof Node || typeof item === 'string' || typeof item === 'number') {
      element.append(/** @type {Node | string} */ (item));
      continue;
    }
    for (const [name, value] of Object.entries(item || {})) {
      if (name === 'class') classes.push(...Object.keys(value).filter((key) => value[key]));
      else if (name.startsWith('on')) Object.assign(element, { [name]: value });
      else if (value !== false && value !== undefined) element.setAttribute(name, value === true ? '' : value);
    }
  }
  if (classes.length > 0) element.setAttribute('class', classes.join(' '));
  return element;
}

/**
 * `h('td.name', { title, class: { changed } }, children)`.
 * @param {string} selector
 * @param {(Attributes | Child)[]} contents
 */
export function h(selector, ...contents) {
  const [tag, ...classes] = selector.split('.');
  return fill(document.createElement(tag || 'div'), classes, contents);
}

/**
 * @param {string} selector
 * @param {(Attributes | Child)[]} contents
 */
export function svg(selector, ...contents) {
  const [tag, ...classes] = selector.split('.');
  return fill(document.createElementNS('http://www.w3.org/2000/svg', tag), classes, contents);
}

/**
 * Makes `old` like `wanted` in place, so that focus, scrolling and a drag survive.
 * @param {Node} old
 * @param {Node} wanted
 */
export function morph(old, wanted) {
  if (!(old instanceof Element && wanted instanceof Element)) {
    if (!old.isEqualNode(wanted)) old.parentNode?.replaceChild(wanted, old);
    return;
  }
  if (old.tagName !== wanted.tagName || old.getAttribute('data-key') !== wanted.getAttribute('data-key')) {
    old.replaceWith(wanted);
    return;
  }
  for (const name of old.getAttributeNames()) if (!wanted.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of wanted.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  for (const name of HANDLERS) /** @type {any} */ (old)[name] = /** @type {any} */ (wanted)[name];
  if (old instanceof HTMLInputElement && old.value !== old.defaultValue) old.value = old.defaultValue;
  const [have, want] = [[...old.childNodes], [...wanted.childNodes]];
  want.forEach((child, index) => (index < have.length ? morph(have[index], child) : old.append(child)));
  have.slice(want.length).forEach((child) => child.remove());
}

/** The token of what each pane was last scrolled to. @type {WeakMap<Element, string | null>} */
const revealed = new WeakMap();

/** Scrolls each pane to its element with `data-reveal`, when that attribute's value is new. */
export function reveal() {
  for (const element of document.querySelectorAll('[data-reveal]')) {
    const pane = element.closest('.scroll');
    const token = element.getAttribute('data-reveal');
    if (!pane || revealed.get(pane) === token) continue;
    revealed.set(pane, token);
    const [inner, outer] = [element.getBoundingClientRect(), pane.getBoundingClientRect()];
    if (inner.top < outer.top || inner.bottom > outer.bottom) {
      pane.scrollTop += inner.top - outer.top - Math.max(0, (outer.height - inner.height) / 2);
    }
  }
}
