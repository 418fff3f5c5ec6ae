import { svg } from 'siphon/dom.js';

const PATHS = {
  logo: 'M5 13V9a5 5 0 0 1 10 0v12',
  back: 'M15 5l-7 7 7 7',
  instruction: 'M9 5l7 7-7 7',
  into: 'M12 3v12M7 10l5 5 5-5M12 21v.01',
  over: 'M3 15a9 9 0 0 1 17-3M21 6v6h-6M12 19v.01',
  out: 'M12 15V3M7 8l5-5 5 5M12 21v.01',
  run: 'M7 4l13 8-13 8z',
  pause: 'M8 5v14M16 5v14',
  theme: 'M20 14A8 8 0 1 1 10 4a7 7 0 0 0 10 10z',
  keys: 'M3 6h18v12H3zM7 10h.01M12 10h.01M17 10h.01M8 14h8',
  open: 'M14 4h6v6M20 4l-9 9M18 14v6H4V6h6',
  lock: 'M5 11h14v10H5zM8 11V7a4 4 0 0 1 8 0v4',
  fold: 'M9 5l7 7-7 7',
};

/** @param {keyof typeof PATHS} name */
export const icon = (name) =>
  svg(`svg.icon.${name}`, { viewBox: '0 0 24 24', 'aria-hidden': 'true' }, svg('path', { d: PATHS[name] }));
