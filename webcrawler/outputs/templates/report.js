// Text from the site reaches the document only as text nodes and plain properties, never as HTML.
// A "row" is a position in the crawl's order: an index into each column of `pages`.

const $ = (selector) => document.querySelector(selector);
const $$ = (selector) => [...document.querySelectorAll(selector)];
const load = (id) => JSON.parse(document.getElementById(id).textContent);

const pages = load("page-data");
const problems = load("problem-data");
const allRows = [...pages.url.keys()];

// Building blocks

const number = new Intl.NumberFormat("en").format;
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const duration = (milliseconds) => (milliseconds === null ? "" : `${number(milliseconds)} ms`);
const muted = (text) => element("span", { className: "muted" }, text);
const button = (className, onclick, ...children) =>
  element("button", { className, onclick }, ...children);

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

function shorten(url) {
  return url.startsWith(`${pages.origin}/`) ? url.slice(pages.origin.length) : url;
}

function outsideLink(url, text = shorten(url)) {
  if (!/^https?:\/\//i.test(url)) return element("span", { className: "url" }, text);
  return element("a", { className: "url", href: url, target: "_blank", rel: "noreferrer" }, text);
}

/** A row, which opens its details, or a URL that is no row. */
function pageLink(place) {
  if (typeof place === "string") return outsideLink(place);
  return button("url", () => showPage(place), pages.url[place]);
}

function statusBadge(row) {
  const tone = pages.error[row] ? "bad" : pages.redirect[row] ? "warn" : "good";
  return element("span", { className: `badge ${tone}` }, String(pages.status[row] ?? "none"));
}

const pageLine = (row) => [statusBadge(row), pageLink(row), muted(pages.title[row])];

/** A list that shows its first few items, and more on request. */
function growingList(items, draw, first, className = "lines") {
  const list = element("ul", { className });
  const more = button("more", () => grow(50).querySelector("a, button")?.focus());
  function grow(count) {
    const start = list.children.length;
    list.append(
      ...items.slice(start, start + count).map((item) => element("li", {}, ...draw(item))),
    );
    more.textContent = `Show more (${number(list.children.length)} of ${number(items.length)} shown)`;
    more.hidden = list.children.length === items.length;
    return list.children[start];
  }
  grow(first);
  return element("div", {}, list, more);
}

/** Fills `list` with one page of items, and the pager of its card with the way to the others. */
function paginate(list, items, draw, size, emptyText) {
  const card = list.closest(".card");
  const position = element("span", { role: "status" }, emptyText);
  const previous = button("", () => turn(-size), "Previous");
  const next = button("", () => turn(size), "Next");
  let start = 0;
  function show() {
    const end = Math.min(start + size, items.length);
    list.replaceChildren(...items.slice(start, end).map(draw));
    if (end)
      position.textContent = `${number(start + 1)}–${number(end)} of ${number(items.length)}`;
    // A button that is really disabled would drop the keyboard's focus.
    previous.ariaDisabled = start === 0;
    next.ariaDisabled = end === items.length;
  }
  function turn(step) {
    if (start + step < 0 || start + step >= items.length) return;
    start += step;
    show();
    if (card.getBoundingClientRect().top < 0) card.scrollIntoView();
  }
  previous.hidden = next.hidden = items.length <= size;
  card.querySelector(".pager").replaceChildren(position, previous, next);
  show();
}

/** Keeps the items whose text holds every word of the query. */
function search(items, query, textOf) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  if (!words.length) return items;
  return items.filter((item) => {
    const text = textOf(item).toLowerCase();
    return words.every((word) => text.includes(word));
  });
}

function rowText(row) {
  return `${pages.origin}${pages.url[row]} ${pages.title[row] ?? ""} ${pages.error[row] ?? ""}`;
}

// One page's details

let referrerGaps; // Most of the file, so it is parsed only when needed.

function referrers(row) {
  referrerGaps ??= load("referrer-data");
  let position = 0;
  const gaps = referrerGaps[row] ? referrerGaps[row].split(",") : [];
  return gaps.map((gap) => (position += Number(gap)));
}

function clickPath(row) {
  const path = [row];
  while (typeof row === "number" && (row = pages.parent[row]) !== null) path.push(row);
  return path.reverse();
}

function pathStep(place) {
  if (typeof place === "string") return [muted("Sitemap"), outsideLink(place)];
  return pageLine(place);
}

function showPage(row) {
  const dialog = $("dialog");
  const url = pages.origin + pages.url[row];
  const sources = referrers(row);
  const facts = [
    ["Status", statusBadge(row)],
    ["Error", pages.error[row]],
    ["Redirects to", pages.redirect[row] && outsideLink(pages.redirect[row])],
    ["Type", pages.content_type[row]],
    ["Depth", number(pages.depth[row])],
    ["Response time", duration(pages.milliseconds[row])],
  ]
    .filter(([, value]) => value)
    .map(([name, value]) => element("div", {}, element("dt", {}, name), element("dd", {}, value)));
  const close = button("close", () => dialog.close(), "Close");
  dialog.replaceChildren(
    element(
      "article",
      {},
      close,
      element("h2", { id: "page-heading" }, pages.title[row] || pages.url[row]),
      outsideLink(url, url),
      element("dl", {}, ...facts),
      element("h3", {}, "Click path"),
      growingList(clickPath(row), pathStep, 20, "lines path"),
      element("h3", {}, `Linked from ${counted(sources.length, "page")}`),
      growingList(sources, pageLine, 10, "lines referrers"),
    ),
  );
  if (!dialog.open) dialog.showModal();
  close.focus();
}

// The article fills the dialog, so only a click on the backdrop lands on the dialog itself.
$("dialog").onclick = (event) => event.target === $("dialog") && $("dialog").close();

// Problems

const headline = (...children) => element("div", { className: "headline" }, ...children);

function drawFinding({ target, kind, verdict, status, error, sources }) {
  const tone = verdict === "broken" ? "bad" : "warn";
  return [
    headline(
      element("span", { className: `badge ${tone}` }, kind),
      outsideLink(target),
      muted(error ?? String(status ?? "")),
    ),
    growingList(
      sources,
      ([place, text]) => [muted("on"), pageLink(place), muted(text && `“${text}”`)],
      3,
    ),
  ];
}

function findingText({ target, kind, status, error, sources }) {
  const places = sources.map(([place, text]) => `${pages.url[place] ?? place} ${text}`);
  return [target, kind, status, error, ...places].join(" ");
}

function drawChain({ rows, end }) {
  const last = rows.at(-1);
  const hops = counted(end === "arrived" ? rows.length - 1 : rows.length, "hop");
  const steps = rows.map((row) => [statusBadge(row), pageLink(row), muted(pages.error[row])]);
  if (end !== "arrived") {
    steps.push([
      muted(end === "loop" ? "Back to" : "Not followed:"),
      outsideLink(pages.redirect[last]),
    ]);
  }
  return [
    headline(end === "loop" ? `A loop of ${hops}` : hops),
    growingList(steps, (step) => step, 6, "lines path"),
  ];
}

function drawTitleGroup(rows) {
  return [
    headline(element("span", {}, pages.title[rows[0]]), muted(counted(rows.length, "page"))),
    growingList(rows, (row) => [pageLink(row)], 3),
  ];
}

function drawCopies(rows) {
  return [
    headline(`${counted(rows.length, "page")} with the same text`),
    growingList(rows, pageLine, 3),
  ];
}

const drawRow = (row) => [headline(...pageLine(row))];
const groupText = (rows) => rows.map(rowText).join(" ");

const PROBLEM_VIEWS = {
  broken: { draw: drawFinding, textOf: findingText },
  unverified: { draw: drawFinding, textOf: findingText },
  redirects: { draw: drawChain, textOf: (chain) => groupText(chain.rows) },
  untitled: { draw: drawRow, textOf: rowText },
  titles: { draw: drawTitleGroup, textOf: groupText },
  copies: { draw: drawCopies, textOf: groupText },
  orphans: { draw: drawRow, textOf: rowText },
};

function showProblems() {
  const key = $("#problems :checked").value;
  const query = $("#problems [type=search]").value;
  const { draw, textOf } = PROBLEM_VIEWS[key];
  for (const about of $$("[data-about]")) about.hidden = about.dataset.about !== key;
  const items = search(problems[key], query, textOf);
  const emptyText = query ? "Nothing matches." : "Nothing to list.";
  paginate($("#problems .items"), items, (item) => element("li", {}, ...draw(item)), 10, emptyText);
}

// Structure: a tree drawn from left to right, each block beside its parent.

const BLOCK_HEIGHT = 28;
const TREE_HEIGHT = 20 * BLOCK_HEIGHT;
const COLUMN_WIDTH = 250;
const LABEL_LENGTH = 28;

const makeNode = (label, row) => ({
  label,
  row,
  size: 0,
  failed: 0,
  leaves: 0,
  levels: 0,
  children: [],
});

function clickTree() {
  const root = makeNode("Whole crawl");
  const nodes = allRows.map((row) => makeNode(pages.url[row], row));
  const sitemaps = new Map();
  for (const row of allRows) {
    const parent = pages.parent[row];
    if (typeof parent === "string" && !sitemaps.has(parent)) {
      sitemaps.set(parent, makeNode(shorten(parent)));
      root.children.push(sitemaps.get(parent));
    }
    (nodes[parent] ?? sitemaps.get(parent) ?? root).children.push(nodes[row]);
  }
  return root;
}

function folderTree() {
  const root = makeNode("Whole crawl");
  const folders = new Map();
  for (const row of allRows) {
    const url = pages.url[row];
    let parent = root;
    let path = "";
    for (const name of url.split("?")[0].match(/^\w+:\/\/[^/]*\/|[^/]*\//g) ?? []) {
      path += name;
      if (!folders.has(path)) {
        folders.set(path, makeNode(name));
        parent.children.push(folders.get(path));
      }
      parent = folders.get(path);
    }
    parent.children.push(makeNode(url.slice(path.length) || "(index)", row));
  }
  return root;
}

/** Totals the URLs and failures under each node. No recursion: a site can be very deep. */
function measure(root) {
  const nodes = [root];
  for (const node of nodes) for (const child of node.children) nodes.push(child);
  for (const node of nodes.reverse()) {
    if (node.row !== undefined) {
      node.size = 1;
      node.failed = pages.error[node.row] ? 1 : 0;
    }
    addUp(node);
  }
  return root.children.length === 1 ? root.children[0] : root;
}

function addUp(node) {
  for (const child of node.children) {
    node.size += child.size;
    node.failed += child.failed;
    node.leaves += child.leaves || 1;
    node.levels = Math.max(node.levels, child.levels + 1);
  }
  return node;
}

/** The largest children that fit in `height`, and one node that stands for the rest. */
function visibleChildren(node, height) {
  const children = node.children.sort((a, b) => b.size - a.size || b.failed - a.failed);
  const room = Math.floor(height / BLOCK_HEIGHT);
  // In a crowded tree, half of the room is kept for drawing the branches to scale.
  const limit = node.leaves > 2 * room && children[0]?.size > 1 ? Math.ceil(room / 2) : room;
  if (children.length <= limit) return children;
  const rest = children.slice(limit - 1);
  const others = { ...makeNode(`${number(rest.length)} more`), children: rest, merged: true };
  return [...children.slice(0, limit - 1), addUp(others)];
}

function drawBlock(node, label, onclick) {
  const size = node.size > 1 && muted(number(node.size));
  const block = button("block", onclick, element("span", {}, label), size);
  block.title = `${node.label}: ${counted(node.size, "URL")}, ${number(node.failed)} failed`;
  block.classList.toggle("failing", node.failed > 0);
  block.classList.toggle("merged", node.merged === true);
  return block;
}

function drawChildren(node, height, columns, trail) {
  const children = visibleChildren(node, height);
  // Each child has room for its label; what is left is shared by how much more each needs.
  const spare = height - children.length * BLOCK_HEIGHT;
  const need = (child) => Math.max(child.leaves - 1, 0);
  const needed = children.reduce((sum, child) => sum + need(child), 0);
  const branches = children.map((child) => {
    const extra = needed ? (spare * need(child)) / needed : spare / children.length;
    return drawBranch(child, BLOCK_HEIGHT + extra, columns, trail);
  });
  return element("div", {}, ...branches);
}

function drawBranch(node, height, columns, trail) {
  // Neighbouring URLs tend to differ at the end, so that is the part to keep.
  const label =
    node.label.length > LABEL_LENGTH ? `…${node.label.slice(1 - LABEL_LENGTH)}` : node.label;
  const open = () => (node.children.length ? zoom([...trail, node]) : showPage(node.row));
  const branch = element(
    "div",
    { className: "branch" },
    drawBlock(node, label, open),
    columns > 1 && !node.merged && drawChildren(node, height, columns - 1, trail),
  );
  branch.style.height = `${height}px`;
  branch.style.setProperty("--columns", columns);
  return branch;
}

/** Draws the last node of `trail` as a bar above its branches, with a way back to the others. */
function showTree(trail) {
  const node = trail.at(-1);
  const back = (step, index) =>
    button("", () => zoom(trail.slice(0, index + 1)), `‹ ${step.label}`);
  $(".trail").replaceChildren(...trail.slice(0, -1).map(back));
  const fitting = Math.max(2, Math.floor($(".tree").clientWidth / COLUMN_WIDTH));
  const height = Math.min(TREE_HEIGHT, node.leaves * BLOCK_HEIGHT);
  $(".tree").replaceChildren(
    drawBlock(node, node.label, node.row === undefined ? null : () => showPage(node.row)),
    drawChildren(node, height, Math.min(fitting, node.levels), trail),
  );
}

function zoom(trail) {
  showTree(trail);
  $(".tree button").focus();
}

function showStructure() {
  showTree([measure($("#structure select").value === "clicks" ? clickTree() : folderTree())]);
}

// All pages

let sortedRows = allRows;
const statusName = (row) => String(pages.status[row] ?? "No answer");

function drawTableRow(row) {
  const redirect = pages.redirect[row] && `→ ${shorten(pages.redirect[row])}`;
  const cells = [
    pageLink(row),
    muted(pages.error[row] ?? redirect ?? pages.title[row]),
    statusBadge(row),
    number(pages.depth[row]),
    number(pages.referrers[row]),
    duration(pages.milliseconds[row]),
  ];
  return element("tr", {}, ...cells.map((cell) => element("td", {}, cell)));
}

function showTable() {
  const [status, type, depth] = ["#status", "#type", "#depth"].map((id) => $(id).value);
  const rows = search(sortedRows, $("#pages [type=search]").value, rowText).filter(
    (row) =>
      (!status || (status === "failed" ? pages.error[row] : statusName(row) === status)) &&
      (!type || pages.content_type[row] === type) &&
      (!depth || pages.depth[row] === Number(depth)),
  );
  paginate($("#pages tbody"), rows, drawTableRow, 25, "No pages match.");
}

/** Steps a column through ascending, descending and the crawl's own order. Blanks go last. */
function sortBy(header) {
  const order = { ascending: "descending", descending: "none" }[header.ariaSort] ?? "ascending";
  for (const other of $$("#pages th")) other.ariaSort = other === header ? order : null;
  const sign = order === "ascending" ? 1 : -1;
  const keys = pages[header.dataset.column].map((key) =>
    typeof key === "string" ? key.toLowerCase() : key,
  );
  const compare = (a, b) => (a === null) - (b === null) || sign * ((a > b) - (a < b));
  sortedRows = order === "none" ? allRows : allRows.toSorted((a, b) => compare(keys[a], keys[b]));
  showTable();
}

function addOptions(select, values) {
  for (const value of [...new Set(values)].filter(Boolean).sort()) select.add(new Option(value));
}

// Start

const tiles = $$("#problems [type=radio]");
(tiles.find((tile) => problems[tile.value].length) ?? tiles[0]).checked = true;
addOptions($("#status"), allRows.map(statusName));
addOptions($("#type"), pages.content_type);
$("#problems").oninput = showProblems;
$("#structure").oninput = showStructure;
$("#pages").oninput = showTable;
for (const header of $$("#pages th")) header.onclick = () => sortBy(header);
showProblems();
showStructure();
showTable();
