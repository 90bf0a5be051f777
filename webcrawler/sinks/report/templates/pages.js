// The table of pages, and the folders that narrow it.

const NO_ANSWER = "No answer";
const statusName = (row) => String(pages.status[row] ?? NO_ANSWER);
const headers = $$("[data-column]");
const SAVED_COLUMNS =
  "status depth title content_type redirect error referrers broken milliseconds".split(" ");

const preparePages = once(() => {
  const isBroken = ([finding]) => finding.verdict === "broken";
  const byRow = findingsOn();
  pages.broken = allRows.map((row) => byRow.get(row)?.filter(isBroken).length ?? 0);
  const statuses = [...new Set(pages.status)].map((status) => String(status ?? NO_ANSWER));
  const choices = { status: statuses, type: pages.types };
  for (const [name, values] of Object.entries(choices)) {
    const options = values.filter(Boolean).sort();
    $(`[name=${name}]`).append(...options.map((value) => new Option(value)));
  }
  return true;
});

function caption(row) {
  const redirect = pages.redirect[row] && `→ ${shorten(pages.redirect[row])}`;
  const trouble = pages.error[row] ?? redirect;
  return trouble ? readable(trouble) : (pages.title[row] ?? "");
}

function drawTableRow(row) {
  const cells = [
    placeLink(row),
    muted(caption(row)),
    statusBadge(row),
    depthName(pages.depth[row]),
    number(pages.referrers[row]),
    pages.broken[row] ? badge("bad", number(pages.broken[row])) : "0",
    duration(pages.milliseconds[row]),
  ].map((content) => element("td", {}, content));
  cells.slice(2).forEach((cell, n) => (cell.dataset.label = headers[n + 2].textContent));
  return element("tr", {}, ...cells);
}

/** `sort` is a column, with "-" before it for descending order. Blanks go last. */
function sorted(rows, sort = "") {
  const [column, sign] = sort.startsWith("-") ? [sort.slice(1), -1] : [sort, 1];
  const chosen = headers.find((header) => header.dataset.column === column);
  for (const header of headers) {
    header.ariaSort = header !== chosen ? null : sign > 0 ? "ascending" : "descending";
  }
  if (!chosen) return rows;
  const keys = pages[column].map((key) => (typeof key === "string" ? folded(key) : key));
  const compare = (a, b) => (a === null) - (b === null) || sign * ((a > b) - (a < b));
  return rows.toSorted((a, b) => compare(keys[a], keys[b]));
}

/** Steps a column through ascending, descending and the crawl's own order. */
function sortBy({ ariaSort, dataset: { column } }) {
  const sort = { ascending: `-${column}`, descending: "" }[ariaSort] ?? column;
  go(addressWith({ sort, screen: null }));
}

const FOLDER_NAME = /\w+:\/\/[^/]*\/|[^/?]*\//gy;
const FIRST_FOLDER = new RegExp(`^(?:${FOLDER_NAME.source})`);

/** The folders in `folder` with their rows, largest first. One with a single page is that page. */
function subfolders(rows, folder) {
  const nameOf = (row) => FIRST_FOLDER.exec(pages.url[row].slice(folder.length))?.[0];
  const groups = [...Map.groupBy(rows, nameOf)];
  // A folder that holds everything is no choice, so look inside it.
  if (groups.length === 1 && groups[0][0] && rows.length > 1) {
    return subfolders(rows, folder + groups[0][0]);
  }
  return groups
    .filter(([name, members]) => name && members.length > 1)
    .sort((a, b) => b[1].length - a[1].length)
    .map(([name, members]) => [folder + name, members]);
}

/** How large, how deep and how broken a folder is. */
function folderFacts(rows) {
  const depths = [...new Set(rows.map((row) => pages.depth[row]))].filter((depth) => depth !== null);
  const [least, most] = [Math.min(...depths), Math.max(...depths)];
  const range = depths.length > 1 ? `depth ${least}–${most}` : depths.length ? `depth ${most}` : "no path";
  const faults = [
    [rows.filter((row) => pages.broken[row]).length, "with broken links"],
    [rows.filter((row) => pages.error[row]).length, "failed"],
  ];
  return [
    muted(`${counted(rows.length, "page")}, ${range}`),
    ...faults.map(([count, words]) => count && badge("bad", `${number(count)} ${words}`)),
  ];
}

function showFolders(rows, folder) {
  const folderLink = (path, ...text) =>
    link(addressWith({ folder: path, screen: null, page: null }), ...text);
  const drawFolder = ([path, members]) => [
    folderLink(path, readable(path.slice(folder.length))),
    ...folderFacts(members),
  ];
  let path = "";
  const steps = (folder.match(FOLDER_NAME) ?? []).map((name) =>
    folderLink((path += name), readable(name)),
  );
  const trail = [folderLink("", "All folders"), muted("›"), ...steps.slice(folder[0] === "/")];
  const parts = [
    folder && element("p", { className: "trail" }, ...trail, ...(rows.length ? folderFacts(rows) : [])),
    growingList(subfolders(rows, folder), drawFolder, 8, "lines folders"),
  ];
  $("#folders").replaceChildren(...parts.filter(Boolean));
}

/** `wanted` is a number, one with "+" for that or more, or "none". */
function isAtDepth(depth, wanted) {
  if (depth === null) return wanted === "none";
  return wanted.endsWith("+") ? depth >= parseInt(wanted) : depth === Number(wanted);
}

function showPages(section, { q = "", status, type, depth, folder = "", sort }) {
  const wanted = allRows.filter(
    (row) =>
      pages.url[row].startsWith(folder) &&
      (!status || (status === "failed" ? pages.error[row] : statusName(row) === status)) &&
      (!type || pages.content_type[row] === type) &&
      (!depth || isAtDepth(pages.depth[row], depth.trim())),
  );
  const matches = matcher(q);
  const found = q ? wanted.filter((row) => matches(`${pages.url[row]} ${caption(row)}`)) : wanted;
  const rows = sorted(found, sort);
  showFolders(found, folder);
  paginate($("tbody", section), rows, drawTableRow, 25, "No pages match.");
  offerCsv(section, "pages", ["url", ...SAVED_COLUMNS], rows, (row) => [
    [fullUrl(row), ...SAVED_COLUMNS.map((name) => pages[name][row])],
  ]);
}
