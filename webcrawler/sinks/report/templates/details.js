// One page's details, over whichever view is open.

const dialog = $("dialog");
const details = once(() => load("detail-data")); // Most of the file.

/** Returns the rows that link to a page, each with its link's text. See `_gaps` in document.py. */
function referrers(links) {
  const found = [];
  const digit = (letter) => parseInt(letter, 36) - 10;
  for (let n = 0; n < links.length; n += 2) {
    let row = 0;
    for (const gap of links[n + 1].match(/[A-Z]*[a-z]/g)) {
      row += [...gap].reduce((sum, letter) => sum * 26 + digit(letter), 0);
      found.push([row, links[n]]);
    }
  }
  return found.sort((a, b) => a[0] - b[0]);
}

function referrerPart(sources) {
  const draw = ([row, text]) => [...placeLine(row), text && element("span", {}, `“${text}”`)];
  const rows = () => sources.map(([row, text]) => [fullUrl(row), pages.title[row], text]);
  const onclick = () => saveCsv("links-in", ["url", "title", "text"], rows());
  const heading = element("h3", {}, `Linked from ${counted(sources.length, "page")}`);
  if (!sources.length) return [heading];
  const save = element("button", { className: "more save", onclick }, "Save as CSV");
  return [heading, growingList(sources, draw, 10, "lines referrers"), save];
}

function clickPath(row) {
  const path = [row];
  while (typeof row === "number" && (row = pages.parent[row]) !== null) path.push(row);
  return path.reverse();
}

function pathStep(place) {
  return typeof place === "string" ? [muted("Sitemap"), outsideLink(place)] : placeLine(place);
}

function factList(facts) {
  const draw = ([name, value]) =>
    element("div", {}, element("dt", {}, name), element("dd", {}, value));
  return element("dl", {}, ...facts.filter(([, value]) => value).map(draw));
}

function drawDetails(row) {
  const [links, canonical, noindex, description, h1, lang, words] = details()[row];
  const url = fullUrl(row);
  const redirect = pages.redirect[row];
  const [broken, unverified] = ["broken", "unverified"].map((verdict) =>
    (findingsOn().get(row) ?? []).filter(([finding]) => finding.verdict === verdict),
  );
  const part = (heading, list) => (list ? [element("h3", {}, heading), list] : []);
  const findingPart = (heading, found) =>
    part(`${heading}: ${number(found.length)}`, growingList(found, findingOnPage, 10, "lines found"));
  return [
    outsideLink(url, url),
    factList([
      ["Status", statusBadge(row)],
      ["Error", readable(pages.error[row] ?? "")],
      ["Redirects to", redirect && placeLink(rowsByUrl().get(shorten(redirect)) ?? redirect)],
      ["Type", pages.content_type[row]],
      ["Depth", depthName(pages.depth[row])],
      ["Response time", duration(pages.milliseconds[row])],
      ["Words", typeof words === "number" && number(words)],
      ["Language", lang],
      ["Robots", noindex && "noindex"],
    ]),
    factList([
      ["Title", pages.title[row]],
      ["h1", h1],
      ["Description", description],
      ["Canonical", canonical !== null && placeLink(canonical)],
    ]),
    ...findingPart("Broken on this page", broken),
    ...findingPart("Unverified on this page", unverified),
    ...part("In the audit", growingList(faultsOn(row), drawFault, 20, "lines faults")),
    ...part("Click path", growingList(clickPath(row), pathStep, 20, "lines path")),
    ...referrerPart(referrers(links)),
  ];
}

function showDetails(url) {
  if (!url) return dialog.close();
  const row = rowsByUrl().get(url);
  const isKnown = row !== undefined;
  const article = $("article", dialog);
  $("h2", dialog).textContent = pages.title[row] || readable(url);
  article.replaceChildren(...(isKnown ? drawDetails(row) : ["This page is not in this report."]));
  if (!dialog.open) dialog.showModal();
  article.scrollTop = 0;
  article.focus(); // It is what the arrow keys scroll.
}

/** Goes back to before they were opened, so that Back then leads to the view before that. */
function closeDetails() {
  if (!dialog.open) return;
  dialog.close();
  history.go(-history.state.openPages);
}
