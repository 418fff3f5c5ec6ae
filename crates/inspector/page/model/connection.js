// Requests to the process that served the page.

/** @typedef {Record<string, string | number | boolean | undefined>} Parameters */

/** The server understood the request and says why it has no answer. */
export class Refusal extends Error {}

/**
 * @param {string} name
 * @param {Parameters} parameters
 * @returns {Promise<any>}
 */
export async function request(name, parameters = {}) {
  const query = new URLSearchParams(location.search);
  for (const [key, value] of Object.entries(parameters)) query.set(key, String(value ?? ''));
  const response = await fetch(`/${name}?${query}`, { method: 'POST' });
  if (!response.ok) throw new Refusal(await response.text());
  return response.json();
}
