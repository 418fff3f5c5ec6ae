// The page's words in the reader's language.

/** @import { Child } from 'siphon/dom.js' */
import en from 'siphon/text/en.js';
import ko from 'siphon/text/ko.js';
import zh from 'siphon/text/zh.js';

/** @typedef {keyof typeof en} Phrase */

/** @type {Record<string, Record<Phrase, string>>} */
const LANGUAGES = { en, ko, zh };
export const LANGUAGE_NAMES = { en: 'English', ko: '한국어', zh: '中文' };

let current = navigator.languages.map((tag) => tag.split('-')[0]).find((code) => code in LANGUAGES) ?? 'en';

export const language = () => current;

/** @param {string} code */
export function setLanguage(code) {
  current = code;
}

/**
 * A phrase with its numbered gaps filled by elements or text.
 * @param {Phrase} phrase
 * @param {Child[]} values
 * @returns {any[]}
 */
export function say(phrase, ...values) {
  return LANGUAGES[current][phrase].split(/\{(\d)\}/).map((part, index) => (index % 2 ? values[Number(part)] : part));
}

/**
 * The same as plain text.
 * @param {Phrase} phrase
 * @param {(string | number)[]} values
 */
export const t = (phrase, ...values) => say(phrase, ...values).join('');

/** @param {number} number */
export const count = (number) => number.toLocaleString(current);

/** @param {number} size */
export function bytes(size) {
  const power = Math.min(Math.floor(Math.log2(Math.max(size, 1)) / 10), 3);
  const scaled = size / 1024 ** power;
  return `${scaled < 10 ? Number(scaled.toFixed(1)) : Math.round(scaled)} ${['B', 'KB', 'MB', 'GB'][power]}`;
}

/** @param {number} number */
export const hex = (number) => `0x${number.toString(16)}`;
