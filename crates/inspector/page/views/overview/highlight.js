// Colours Java source.

/** @import { Child } from 'siphon/dom.js' */
import { h } from 'siphon/dom.js';

const KEYWORDS = `abstract assert boolean break byte case catch char class continue default do double else enum extends
  false final finally float for if implements import instanceof int interface long native new null package private
  protected public record return short static super switch synchronized this throw throws transient true try var void
  volatile while yield`.split(/\s+/);

const TOKEN = new RegExp(
  [
    String.raw`(?<comment>//.*|/\*[^]*?(?:\*/|$))`,
    String.raw`(?<literal>"""[^]*?"""|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\b\d[\w.]*)`,
    String.raw`(?<keyword>\b(?:${KEYWORDS.join('|')})\b)`,
    String.raw`[\w$]+|\s+|[^]`,
  ].join('|'),
  'g',
);

/** Each text so far, as the contents of its lines. @type {Map<string, Child[]>} */
const highlighted = new Map();

/** @param {string} text */
function tokenise(text) {
  /** @type {[kind: string | undefined, text: string][][]} */
  const lines = [[]];
  for (const match of text.trimEnd().replace(/\r\n?/g, '\n').matchAll(TOKEN)) {
    const kind = ['comment', 'literal', 'keyword'].find((name) => match.groups?.[name]);
    match[0].split('\n').forEach((piece, index) => {
      if (index > 0) lines.push([]);
      const line = lines[lines.length - 1];
      const last = line.at(-1);
      if (last && last[0] === kind) last[1] += piece;
      else line.push([kind, piece]);
    });
  }
  return lines;
}

/**
 * The contents of each line.
 * @param {string} text
 */
export function highlight(text) {
  const lines =
    highlighted.get(text) ??
    tokenise(text).map((line) => line.map(([kind, piece]) => (kind ? h(`span.${kind}`, piece) : piece)));
  highlighted.set(text, lines);
  return lines;
}
