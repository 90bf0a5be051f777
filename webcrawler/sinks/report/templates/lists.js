// What the views are built of.

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

const muted = (text) => element("span", { className: "muted" }, text);
const badge = (tone, text) => element("span", { className: `badge ${tone}` }, text);
const headline = (...children) => element("div", { className: "headline" }, ...children);
const link = (href, ...children) => element("a", { href }, ...children);

function outsideLink(url, text = shorten(url)) {
  const isWeb = /^https?:\/\//i.test(url);
  const properties = isWeb && { href: url, target: "_blank", rel: "noreferrer" };
  return element(isWeb ? "a" : "span", { className: "url", ...properties }, readable(text));
}

/** A row opens its details. */
function placeLink(place) {
  if (typeof place === "string") return outsideLink(place);
  const url = pages.url[place];
  return element("a", { className: "url", href: addressWith({ page: url }) }, readable(url));
}

function statusBadge(row) {
  const tone = pages.error[row] ? "bad" : pages.redirect[row] ? "warn" : "good";
  return badge(tone, String(pages.status[row] ?? "none"));
}

function placeLine(place) {
  if (typeof place === "string") return [outsideLink(place)];
  return [statusBadge(place), placeLink(place), muted(pages.title[place])];
}

function permalink(href) {
  const label = "Link to this alone";
  return element("a", { className: "permalink", href, title: label, ariaLabel: label }, "#");
}

/** A list that shows its first few items, and more on request. */
function growingList(items, draw, first, className = "lines") {
  const list = element("ul", { className });
  const more = element("button", { className: "more" });
  function grow(count) {
    const start = list.children.length;
    list.append(
      ...items.slice(start, start + count).map((item) => element("li", {}, ...draw(item))),
    );
    more.textContent = `Show more (${number(list.children.length)} of ${number(items.length)} shown)`;
    more.hidden = list.children.length === items.length;
    return list.children[start];
  }
  more.onclick = () => {
    const added = grow(Math.max(50, list.children.length));
    added.tabIndex = -1; // It may hold no link, and the button may be gone.
    ($("a", added) ?? added).focus();
  };
  grow(first);
  return items.length > 0 && element("div", {}, list, more);
}

/** Fills `list` with the screenful that the address names, and sets the pager of its card. */
function paginate(list, items, draw, size, emptyText) {
  const card = list.closest(".card");
  const last = Math.max(1, Math.ceil(items.length / size));
  const screen = Math.min(Math.max(parseInt(parseAddress().screen) || 1, 1), last);
  const [start, end] = [(screen - 1) * size, Math.min(screen * size, items.length)];
  list.replaceChildren(...items.slice(start, end).map(draw));
  $(".pager span", card).textContent = end
    ? `${number(start + 1)}–${number(end)} of ${number(items.length)}`
    : emptyText;
  for (const button of $$("[data-step]", card)) {
    const wanted = screen + Number(button.dataset.step);
    const exists = wanted >= 1 && wanted <= last;
    button.hidden = last === 1;
    button.ariaDisabled = !exists; // A button that is really disabled would drop the focus.
    button.onclick = () => {
      if (exists) go(addressWith({ screen: wanted > 1 && wanted }));
      if (exists && card.getBoundingClientRect().top < 0) card.scrollIntoView();
    };
  }
}

/** Shows a screenful of findings, or only the one that the address names. Returns those meant. */
function showItems(card, address, items, { nameOf, linkTo, draw, emptyText }) {
  const { only } = address;
  $(".narrowed", card).hidden = !only;
  $(".narrowed a", card).href = addressWith({ only: null, page: null });
  const shown = only ? items.filter((item) => nameOf(item) === only) : items;
  const first = only || shown.length === 1 ? 100 : 3;
  const drawItem = (item) => element("li", {}, ...draw(item, first), permalink(linkTo(nameOf(item))));
  const empty = only ? "It is not in this report." : emptyText;
  paginate($(".items", card), shown, drawItem, 20, empty);
  return shown;
}
