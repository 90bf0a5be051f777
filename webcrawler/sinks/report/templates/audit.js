// The audit. An entry is a page with what it refers to. Or its `page` is null, and its lines are
// the pages that share something: its `target`, if that is a URL.

const TONES = { error: "bad", warning: "warn", notice: "plain" };

const checks = once(() => load("check-data").map(expandCheck));

/** To keep the file small, an entry or a line that is only a place is stored as that. */
function expandCheck(check) {
  const expand = (value) => (Array.isArray(value) ? value : [value]);
  const entries = check.found.map((entry, index) => {
    const [page, remark = "", lines = [], target = null] = expand(entry);
    return { page, remark, lines: lines.map(expand), target, size: lines.length, group: `${check.id}-${index + 1}` };
  });
  return { ...check, entries };
}

const severityBadge = ({ severity }) => badge(TONES[severity], severity);
const entryName = ({ page, target, lines }) => urlOf(page ?? target ?? lines[0][0]);
const entryAddress = (check, only) => spellAddress({ view: "audit", check: check.id, only });

function entryText({ page, target, remark }) {
  return `${page === null ? urlOf(target ?? "") : placeText(page)} ${brief(remark)}`;
}

const lineText = ([place, remark = ""]) => `${placeText(place)} ${remark}`;

/** Returns the entries that a query finds. Of pages that share a fault, only the matches stay. */
function searchEntries({ entries, unit }, query) {
  const targets = entries.map(({ target }) => urlOf(target ?? ""));
  const matches = matcher(query, true, targets);
  return entries.flatMap((entry) => {
    const head = entryText(entry);
    if (matches(head)) return [entry];
    const lines = entry.lines.filter((line) => matches(`${head} ${lineText(line)}`));
    if (!lines.length) return [];
    return [entry.page === null && unit !== "chain" ? { ...entry, lines } : entry];
  });
}

function drawEntry(check, { page, remark, lines, target, size }, first) {
  if (check.unit === "chain") {
    const drawStep = ([place, role]) => [muted(role), ...placeLine(place)];
    return [headline(remark), growingList(lines, drawStep, lines.length, "lines path")];
  }
  const said = element("span", {}, readable(brief(remark)));
  if (page !== null) {
    const drawLine = ([place, role]) => [muted(role), ...placeLine(place)];
    return [headline(...placeLine(page), said), growingList(lines, drawLine, first)];
  }
  const drawPage = ([place, text]) => [...placeLine(place), muted(text)];
  return [
    headline(target !== null && placeLink(target), said, muted(someOf(lines.length, size, "page"))),
    growingList(lines, drawPage, first),
  ];
}

/** A row for each page of an entry, as `AuditTable` in tables.py writes it. */
function entryRows(check, { page, remark, lines, target, group }) {
  const row = (place, ...parts) => [
    check.severity,
    check.name,
    fullUrl(place),
    [...parts, check.fix].filter(Boolean).join(" – "),
    group,
  ];
  if (page !== null) {
    return [row(page, remark, ...lines.map(([place, role]) => `${role} ${fullUrl(place)}`))];
  }
  if (check.unit === "chain") {
    return [row(lines[0][0], remark, lines.map(([place]) => fullUrl(place)).join(" → "))];
  }
  return lines.map(([place, text]) => row(place, fullUrl(target ?? ""), remark, text));
}

/** Returns each entry that lists this row, the worst first. What is broken has its own list. */
function faultsOn(row) {
  const isOn = ({ page, lines }) =>
    page === null ? lines.some(([place]) => place === row) : page === row;
  return Object.keys(TONES)
    .flatMap((severity) => checks().filter((check) => check.severity === severity))
    .filter(({ id }) => !id.startsWith("broken-"))
    .flatMap((check) => check.entries.filter(isOn).map((entry) => [check, entry]));
}

function drawFault([check, entry]) {
  const { page, remark, lines, target } = entry;
  const others = page === null && check.unit !== "chain" ? lines.length - 1 : 0;
  return [
    severityBadge(check),
    link(entryAddress(check, entryName(entry)), check.name),
    target !== null && placeLink(target),
    muted(readable(brief(remark))),
    ...(page === null ? [] : lines.flatMap(([place, role]) => [muted(role), placeLink(place)])),
    others > 0 && muted(`(and ${counted(others, "other page")})`),
  ];
}

function showAudit(section, address) {
  const check = address.check && checks().find(({ id }) => id === address.check);
  const card = $("#check");
  $("#checks").hidden = Boolean(check);
  card.hidden = !check;
  if (!check) return;
  $("h2", card).textContent = check.name;
  $(".about", card).replaceChildren(severityBadge(check), ` ${check.why} `, element("b", {}, check.fix));
  $(".caveat", card).textContent = readable(check.unmet ?? check.note);
  $(".toolbar", card).hidden = !check.entries.length;
  const shown = showItems(card, address, searchEntries(check, address.q), {
    nameOf: entryName,
    draw: (entry, first) => drawEntry(check, entry, first),
    linkTo: (only) => entryAddress(check, only),
    emptyText: check.unmet ? "Not checked." : check.entries.length ? "Nothing matches." : "None.",
  });
  const columns = ["severity", "check", "url", "detail", "group"];
  offerCsv(card, `audit-${check.id}`, columns, shown, (entry) => entryRows(check, entry));
}
