// Broken and unverified targets. A source is [place, text, line, count, ...otherTexts].

const findings = load("finding-data");

const findingName = ({ kind, target }) => `${kind} ${shorten(target)}`;
const targetPage = ({ target }) => shorten(target).split("#")[0] || target;

/** Groups findings under the places that refer to them, each with its one source there. */
function bySource(some) {
  const groups = new Map();
  for (const finding of some) {
    for (const source of finding.sources) {
      if (!groups.has(source[0])) groups.set(source[0], []);
      groups.get(source[0]).push([finding, source]);
    }
  }
  return groups;
}

const findingsOn = once(() => bySource(findings));

function sourceRemarks([, text, line, count, ...otherTexts]) {
  const where = [line && `line ${line}`, count > 1 && `${number(count)} times`].filter(Boolean);
  const texts = [...new Set([text, ...otherTexts])].filter(Boolean).map((words) => `“${words}”`);
  return [muted(texts.join(", ")), muted(where.join(", "))];
}

function findingLine({ target, kind, verdict, error, isNew }) {
  const row = rowsByUrl().get(shorten(target));
  return [
    isNew && badge("plain", "new"),
    verdict === "broken" ? badge("bad", kind) : badge("warn", `unverified ${kind}`),
    row === undefined ? outsideLink(target) : placeLink(row),
    muted(readable(error)),
  ];
}

const findingOnPage = ([finding, source]) => [...findingLine(finding), ...sourceRemarks(source)];

function drawFinding(finding, first) {
  const drawSource = (source) => [muted("on"), placeLink(source[0]), ...sourceRemarks(source)];
  const { sources, size } = finding;
  const count = size > 1 && muted(someOf(sources.length, size, "page"));
  return [headline(...findingLine(finding), count), growingList(sources, drawSource, first)];
}

/** Returns the findings that a query finds, each with only the sources that it finds. */
function searchFindings(some, query) {
  const matches = matcher(query, true, findings.map(({ target }) => target));
  return some.flatMap((finding) => {
    const { target, kind, error, sources: all } = finding;
    const head = `${shorten(target)} ${targetPage(finding)} ${kind} ${error}`;
    const isMatch = ([place, text, , , ...otherTexts]) =>
      matches([head, urlOf(place), text, ...otherTexts].join(" "));
    const isFound = matches(head);
    const sources = isFound ? all : all.filter(isMatch);
    return isFound || sources.length ? [{ ...finding, sources, size: all.length }] : [];
  });
}

const findingsAt = once(() => Map.groupBy(findings, targetPage));

/** Groups findings by the page they point at. Mending the first mends most references. */
function byTargetPage(some) {
  const groups = [...Map.groupBy(some, targetPage)].map(([url, members]) => {
    const sources = findingsAt().get(url).flatMap((finding) => finding.sources);
    const references = sources.reduce((sum, [, , , count]) => sum + count, 0);
    return { url, members, references, places: new Set(sources.map(([place]) => place)).size };
  });
  return groups.sort((a, b) => b.references - a.references);
}

function drawTargetPage({ url, members, references, places }, first) {
  const place = rowsByUrl().get(url) ?? members[0].target.split("#")[0];
  const count = someOf(members.length, findingsAt().get(url).length, "finding");
  const counts = `${count}, ${counted(references, "reference")} on ${counted(places, "page")}`;
  return [
    headline(placeLink(place), muted(counts)),
    growingList(members, (finding) => drawFinding(finding, 2), first, "nested"),
  ];
}

function drawSourcePage([place, found], first) {
  const count = someOf(found.length, findingsOn().get(place).length, "finding");
  return [headline(placeLink(place), muted(count)), growingList(found, findingOnPage, first)];
}

const FINDING_COLUMNS = ["target", "kind", "verdict", "error", "source", "text", "line", "count"];

function sourceRow([{ target, kind, verdict, error }, [place, text, line, count] = [""]]) {
  return [target, kind, verdict, error, fullUrl(place), text, line, count];
}

function findingRows(finding) {
  const sources = finding.sources.length ? finding.sources : [undefined]; // A seed has none.
  return sources.map((source) => sourceRow([finding, source]));
}

const GROUPINGS = new Map([
  [
    "target",
    {
      arrange: byTargetPage,
      nameOf: ({ url }) => url,
      draw: drawTargetPage,
      rowsOf: ({ members }) => members.flatMap(findingRows),
    },
  ],
  [
    "source",
    {
      arrange: (some) => [...bySource(some)].sort((a, b) => b[1].length - a[1].length),
      nameOf: ([place]) => urlOf(place),
      draw: drawSourcePage,
      rowsOf: ([, found]) => found.map(sourceRow),
    },
  ],
]);
const UNGROUPED = { arrange: (some) => some, nameOf: findingName, draw: drawFinding, rowsOf: findingRows };

function showFindings(section, address) {
  const { q, kind, verdict, group } = address;
  const { arrange, nameOf, draw, rowsOf } = GROUPINGS.get(group) ?? UNGROUPED;
  const wanted = findings.filter(
    (finding) =>
      (!kind || finding.kind === kind) &&
      (!verdict || (verdict === "new" ? finding.isNew : finding.verdict === verdict)),
  );
  const shown = showItems(section, address, arrange(searchFindings(wanted, q)), {
    nameOf,
    draw,
    linkTo: (only) => spellAddress({ view: "findings", group, only }),
    emptyText: findings.length ? "Nothing matches." : "Nothing to list.",
  });
  offerCsv(section, "findings", FINDING_COLUMNS, shown, rowsOf);
}
