// Reads a line of filter terms as people type it.

import { shortName } from "./format.js";
import { state } from "./state.js";

const word = /(?:"[^"]*"|“[^”]*”|(?<=[=<>~]\s*)(?:'[^']*'|‘[^’]*’)|\[(?:[^[\]]|\[[^[\]]*\])*\]|[^\s,])+/g;
const operator = /[=<>~]/;
const simplified = (name) => name.replace(/\s/g, "").toLowerCase();

export const isHandle = (text) => /^L?\d+v\d+$/.test(text);

// Returns the name among some that a text stands for: whole, without its import path, or without its package.
export function nameFor(text, known) {
  const names = known.map(({ name }) => name);
  const matching = (form) => names.filter((name) => simplified(form(name)) === simplified(text));
  const found = [matching(shortName), matching((name) => shortName(name).replace(/^\w+\./, ""))].find(({ length }) => length === 1);
  return names.includes(text) ? text : found?.[0];
}

export const isCondition = (term) =>
  !nameFor(term.replace(/^!/, ""), state.overview.components) && !/^!?#/.test(term) && (operator.test(term) || startsWithName(term));

function startsWithName(term) {
  const { components, tags } = state.overview;
  const text = term.replace(/^!?#?/, "");
  const ends = [...text.matchAll(/[.[=!<>~]|$/g)].map(({ index }) => index);
  return ends.some((end) => nameFor(text.slice(0, end), [...components, ...tags].filter(({ name }) => name)));
}

// Spaces and commas part terms, except in brackets, in quotes, around an operator, and within a name.
export function splitTerms(line) {
  const words = [];
  for (const next of line.match(word) ?? []) {
    const continues = words.length > 0 && (/^([=<>~]|!=)/.test(next) || /[=<>~]$/.test(words.at(-1)));
    if (continues) words[words.length - 1] += next;
    else words.push(next);
  }
  const terms = [];
  while (words.length > 0) {
    const endsName = (n) => namesWithSpaces().some((name) => {
      const text = words.slice(0, n).join(" ").replace(/^!?#?/, "").toLowerCase();
      return name.split(" ").length === n && text.startsWith(name) && /^($|[.[=!<>~])/.test(text.slice(name.length));
    });
    const length = words.map((_, i) => i + 1).findLast(endsName) ?? 1;
    terms.push(words.splice(0, length).join(" "));
  }
  return terms;
}

function namesWithSpaces() {
  const { components, tags } = state.overview;
  return [...components, ...tags].map(({ name }) => name.toLowerCase()).filter((name) => name.includes(" "));
}
