// The report's scripts are joined into one module. This one has the data, and how it is worded.
//
// Text from the site reaches the document only as text nodes and plain properties, never as HTML.
// A "row" is a position in the crawl's order: an index into each column of `pages`.
// A "place" is a row, or a URL that is none.

const $ = (selector, within = document) => within.querySelector(selector);
const $$ = (selector, within = document) => [...within.querySelectorAll(selector)];
const load = (id) => JSON.parse(document.getElementById(id).textContent);

const pages = load("page-data");
pages.content_type = pages.content_type.map((index) => pages.types[index]);
const allRows = [...pages.url.keys()];

/** Makes a function that works its result out on first use, so that a big report opens quickly. */
function once(compute) {
  let result;
  return () => (result ??= compute());
}

const number = new Intl.NumberFormat("en").format;
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
/** A filter may leave some out. */
const someOf = (shown, all, noun) => `${shown < all ? `${number(shown)} of ` : ""}${counted(all, noun)}`;
const depthName = (depth) => (depth === null ? "no path" : number(depth));
const duration = (milliseconds) => (milliseconds === null ? "" : `${number(milliseconds)} ms`);

function shorten(url) {
  return url.startsWith(`${pages.origin}/`) ? url.slice(pages.origin.length) : url;
}

const urlOf = (place) => (typeof place === "number" ? pages.url[place] : shorten(place));
const fullUrl = (place) => (typeof place === "number" ? pages.origin + pages.url[place] : place);

/** A sentence, with the site's own URLs shortened. */
const brief = (text) => (pages.origin ? text.replaceAll(`${pages.origin}/`, "/") : text);

// Of two rows for a URL, the later: it has the content.
const rowsByUrl = once(() => new Map(allRows.map((row) => [pages.url[row], row])));

/** Spells `caf%C3%A9` as `café`. What is ASCII, invisible or not UTF-8 stays escaped. */
function readable(text) {
  return text.replace(/(?:%[89a-f][0-9a-f])+/gi, (escaped) => {
    try {
      return decodeURIComponent(escaped).replace(/[\p{C}\p{Z}]/gu, encodeURIComponent);
    } catch {
      return escaped;
    }
  });
}

/** For searching: without escapes, accents and capitals. */
function folded(text) {
  return readable(text)
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .toLowerCase();
}

/**
 * Returns a test of whether a text holds every word of a query.
 *
 * The site's own URLs are shown without their host, so a full one stands for the start of a path.
 * With `wholeUrls`, one that names a page finds that page alone. A fragment counts only if it is
 * part of a page's URL, or of one of the `targets` that the list shows.
 */
function matcher(query = "", wholeUrls = false, targets = []) {
  const bareOrigin = pages.origin.replace(/^\w+:\/\//, "");
  const words = query.split(/\s+/).filter(Boolean).map((word) => {
    const start = [pages.origin, bareOrigin].find((origin) => `${word}/`.startsWith(`${origin}/`));
    const isFull = start || word.includes("://");
    if (!isFull && word[0] !== "/") return folded(word);
    let url = word.slice(start?.length);
    const hasIt = (known) => folded(shorten(known)).startsWith(folded(url));
    if (url.includes("#") && !targets.some(hasIt) && !pages.url.some(hasIt)) url = url.split("#")[0];
    if (!isFull) return folded(url);
    url ||= "/";
    const escaped = url.toWellFormed().replace(/[^\0-~]+/g, encodeURI);
    const isWhole = wholeUrls && rowsByUrl().has(escaped);
    return ` ${folded(url)}${isWhole ? " " : ""}`;
  });
  if (!words.length) return () => true;
  return (text) => {
    const padded = ` ${folded(text)} `;
    return words.every((word) => padded.includes(word));
  };
}

/** What `placeLine` shows. */
const placeText = (place) => `${urlOf(place)} ${pages.title[place] ?? ""}`;
