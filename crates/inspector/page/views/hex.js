// A class file's bytes, coloured by the part that they belong to.

/** @import { ClassFile, Part } from 'siphon/model/types.js' */
import { h } from 'siphon/dom.js';
import { bytes, t } from 'siphon/text/index.js';
import { panel } from 'siphon/views/parts/panel.js';

const ROW = 16;
/** A longer file is shown this much at a time, around what is picked. */
const WINDOW = 4096;

/**
 * @param {ClassFile} file
 * @param {Part | undefined} picked
 * @param {(offset: number) => void} pick
 */
export function hexPanel(file, picked, pick) {
  const data = Uint8Array.from(atob(file.bytes), (character) => character.charCodeAt(0));
  const first = Math.max(0, Math.round((picked?.start ?? 0) / (WINDOW / 2)) - 1) * (WINDOW / 2);
  const last = Math.min(first + WINDOW, data.length);
  const cell = (/** @type {number} */ offset) => {
    const region = file.parts.find(({ end }) => offset < end)?.name;
    const isPicked = picked && picked.start <= offset && offset < picked.end;
    const attributes = { 'data-region': region, class: { picked: isPicked }, onclick: () => pick(offset) };
    return h(
      'span.byte',
      attributes,
      offset === picked?.start && { 'data-reveal': offset },
      data[offset].toString(16).padStart(2, '0'),
    );
  };
  const rows = [];
  for (let start = first; start < last; start += ROW) {
    const row = [...data.subarray(start, start + ROW)];
    const text = row.map((byte) => (byte >= 0x20 && byte < 0x7f ? String.fromCharCode(byte) : '·')).join('');
    rows.push(
      h(
        '.hex-row',
        h('span.offset', start.toString(16).padStart(4, '0')),
        h(
          'span.cells',
          row.map((_, index) => cell(start + index)),
        ),
        h('span.ascii', text),
      ),
    );
  }
  const extent = last - first < data.length ? t('range', first, last - 1, bytes(data.length)) : bytes(data.length);
  return panel('hex', [h('h2', t('hexView')), h('span.subtitle', extent)], rows);
}
